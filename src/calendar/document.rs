//! A tree of components and lines that writes back exactly the bytes it read.

use super::Kind;
use super::line::{Line, line_end_of};

pub const MAX_NESTING: usize = 32;
/// Bounds the memory of an entry made of nothing but very short lines.
pub const MAX_LINES: usize = 400_000;

/// Why an entry cannot be read, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is larger than the limit of 8 MiB")]
    TooLarge,
    #[error("it has more than the limit of {MAX_LINES} lines")]
    TooManyLines,
    #[error("its components are nested deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("it is not one iCalendar object")]
    NotOneCalendar,
    #[error("it is cut short, or its BEGIN and END lines do not match")]
    Unbalanced,
    #[error("it holds no event, task or journal")]
    NoEntry,
    #[error("its start is missing or is not a date")]
    NoStart(Kind),
    #[error("the server did not send it")]
    NotSent,
}

impl Unreadable {
    /// Whether a listing of this kind may be missing something because of it.
    pub fn may_hide(self, kind: Kind) -> bool {
        match self {
            Self::NoEntry => false,
            Self::NoStart(own) => own == kind,
            _ => true,
        }
    }
}

#[derive(Clone)]
pub struct Document {
    before: Vec<Line>,
    pub calendar: Component,
    after: Vec<Line>,
    line_end: &'static [u8],
}

#[derive(Clone)]
pub struct Component {
    begin: Line,
    items: Vec<Item>,
    end: Line,
}

#[derive(Clone)]
enum Item {
    Line(Line),
    Component(Box<Component>),
}

impl Document {
    pub fn new(calendar: Component) -> Self {
        Self {
            before: Vec::new(),
            calendar,
            after: Vec::new(),
            line_end: b"\r\n",
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        if i32::try_from(bytes.len()).is_err() {
            return Err(Unreadable::TooLarge);
        }
        let (mut before, mut after, mut calendar) = (Vec::new(), Vec::new(), None);
        let mut open: Vec<(Line, Vec<Item>)> = Vec::new();
        for (count, line) in Line::split(bytes).enumerate() {
            if count == MAX_LINES {
                return Err(Unreadable::TooManyLines);
            } else if line.is("BEGIN") {
                if open.len() == MAX_NESTING {
                    return Err(Unreadable::TooDeep);
                } else if open.is_empty() && (calendar.is_some() || !line.value_is("VCALENDAR")) {
                    return Err(Unreadable::NotOneCalendar);
                }
                open.push((line, Vec::new()));
            } else if line.is("END") {
                let opened = open
                    .pop()
                    .filter(|(begin, _)| begin.value_is(line.value().trim()));
                let (begin, mut items) = opened.ok_or(Unreadable::Unbalanced)?;
                items.shrink_to_fit();
                let component = Component {
                    begin,
                    items,
                    end: line,
                };
                match open.last_mut() {
                    Some((_, siblings)) => siblings.push(Item::Component(Box::new(component))),
                    None => calendar = Some(component),
                }
            } else if let Some((_, items)) = open.last_mut() {
                items.push(Item::Line(line));
            } else if calendar.is_some() {
                after.push(line);
            } else {
                before.push(line);
            }
        }
        if !open.is_empty() {
            return Err(Unreadable::Unbalanced);
        }
        let line_end = line_end_of(bytes);
        Ok(Self {
            before,
            calendar: calendar.ok_or(Unreadable::NotOneCalendar)?,
            after,
            line_end,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.before
            .iter()
            .for_each(|line| line.write(self.line_end, &mut out));
        self.calendar.write(self.line_end, &mut out);
        self.after
            .iter()
            .for_each(|line| line.write(self.line_end, &mut out));
        out
    }
}

impl Component {
    pub fn new(name: &str, lines: impl IntoIterator<Item = Line>) -> Self {
        let items = lines.into_iter().map(Item::Line).collect();
        Self {
            begin: Line::new("BEGIN", name),
            items,
            end: Line::new("END", name),
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.begin.value_is(name)
    }

    pub(super) fn kind(&self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| self.is(kind.component()))
    }

    pub fn name(&self) -> String {
        self.begin.value().trim().to_ascii_uppercase()
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.items.iter().filter_map(|item| {
            if let Item::Line(line) = item {
                Some(line)
            } else {
                None
            }
        })
    }

    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        self.items.iter_mut().filter_map(|item| {
            if let Item::Line(line) = item {
                Some(line)
            } else {
                None
            }
        })
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Line> {
        self.lines().filter(move |line| line.is(name))
    }

    pub fn line(&self, name: &str) -> Option<&Line> {
        self.lines().find(|line| line.is(name))
    }

    pub fn says(&self, name: &str, keyword: &str) -> bool {
        self.line(name).is_some_and(|line| line.value_is(keyword))
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.line(name)?.value().trim().parse().ok()
    }

    pub fn components(&self) -> impl Iterator<Item = &Self> {
        self.items.iter().filter_map(|item| {
            if let Item::Component(child) = item {
                Some(&**child)
            } else {
                None
            }
        })
    }

    pub fn children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.components().filter(move |child| child.is(name))
    }

    pub fn children_mut(&mut self, name: &str) -> impl Iterator<Item = &mut Self> {
        self.items.iter_mut().filter_map(move |item| match item {
            Item::Component(child) if child.is(name) => Some(&mut **child),
            _ => None,
        })
    }

    /// Adds a line ahead of the sub-components, where RFC 5545 §3.6 wants it.
    pub fn add(&mut self, line: Line) {
        self.add_all([line]);
    }

    pub fn add_all(&mut self, lines: impl IntoIterator<Item = Line>) {
        let place = self.start_of_children();
        self.items
            .splice(place..place, lines.into_iter().map(Item::Line));
    }

    /// Replaces the first line of that name, or adds it. A line that already says so keeps its bytes.
    pub fn set(&mut self, line: Line) {
        let name = line.name();
        if let Some(old) = self.lines_mut().find(|old| old.is(&name)) {
            if !old.says_the_same_as(&line) {
                *old = line;
            }
            return;
        }
        self.add(line);
    }

    pub fn remove(&mut self, name: &str) {
        self.remove_lines(|line| line.is(name));
    }

    pub fn remove_lines(&mut self, mut unwanted: impl FnMut(&Line) -> bool) {
        self.items
            .retain(|item| !matches!(item, Item::Line(line) if unwanted(line)));
    }

    pub fn push_child(&mut self, child: Self) {
        self.items.push(Item::Component(Box::new(child)));
    }

    /// Puts the child of that name and number after all the others.
    pub fn move_to_end(&mut self, name: &str, number: usize) {
        let is_named =
            |&place: &usize| matches!(&self.items[place], Item::Component(child) if child.is(name));
        if let Some(place) = (0..self.items.len()).filter(is_named).nth(number) {
            self.items[place..].rotate_left(1);
        }
    }

    pub fn prepend_child(&mut self, child: Self) {
        let place = self.start_of_children();
        self.items.insert(place, Item::Component(Box::new(child)));
    }

    pub fn remove_children(&mut self, mut unwanted: impl FnMut(&Self) -> bool) {
        self.items
            .retain(|item| !matches!(item, Item::Component(child) if unwanted(child)));
    }

    fn start_of_children(&self) -> usize {
        self.items
            .iter()
            .position(|item| matches!(item, Item::Component(_)))
            .unwrap_or(self.items.len())
    }

    fn write(&self, line_end: &[u8], out: &mut Vec<u8>) {
        self.begin.write(line_end, out);
        for item in &self.items {
            match item {
                Item::Line(line) => line.write(line_end, out),
                Item::Component(child) => child.write(line_end, out),
            }
        }
        self.end.write(line_end, out);
    }
}
