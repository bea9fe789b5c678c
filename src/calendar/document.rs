//! A tree of components and lines that writes back exactly the bytes that it read.

use super::Kind;
use super::line::Line;
use super::unfold::line_end_of;

/// How deep components may be nested. It bounds the recursion over a document.
pub const MAX_NESTING: usize = 32;
/// How many lines an entry may have. It bounds the memory of one made of very short lines.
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
    /// Whether a listing of this kind may be missing something because the entry cannot be read.
    pub fn may_hide(self, kind: Kind) -> bool {
        match self {
            Self::NoEntry => false,
            Self::NoStart(own) => own == kind,
            _ => true,
        }
    }
}

/// One iCalendar file.
#[derive(Clone)]
pub struct Document {
    /// The stray lines ahead of `BEGIN:VCALENDAR`.
    before: Vec<Line>,
    /// The VCALENDAR, which holds all other components.
    pub calendar: Component,
    /// The stray lines after `END:VCALENDAR`.
    after: Vec<Line>,
    /// The line ending that the file uses, and that new lines get too.
    line_end: &'static [u8],
}

/// Everything from a `BEGIN` line to its `END` line, in the order in which it was read.
#[derive(Clone)]
pub struct Component {
    begin: Line,
    items: Vec<Item>,
    end: Line,
}

/// One thing inside a component: a line, or a nested component.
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
        // The components that have begun and not yet ended, each with its BEGIN line and its items.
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
                let (begin, mut items) = open.pop().ok_or(Unreadable::Unbalanced)?;
                if !begin.value_is(line.value().trim()) {
                    return Err(Unreadable::Unbalanced);
                }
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
        for line in &self.before {
            line.write(self.line_end, &mut out);
        }
        self.calendar.write(self.line_end, &mut out);
        for line in &self.after {
            line.write(self.line_end, &mut out);
        }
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

    /// Whether the component has this name, such as `VEVENT`, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.begin.value_is(name)
    }

    /// The kind of entry that this component is a part of. A zone or an alarm has none.
    pub(super) fn kind(&self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| self.is(kind.component()))
    }

    pub fn name(&self) -> String {
        self.begin.value().trim().to_ascii_uppercase()
    }

    /// The component's own lines, without those of nested components.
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

    /// Every property with this name.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &Line> {
        self.lines().filter(move |line| line.is(name))
    }

    /// The first property with this name.
    pub fn line(&self, name: &str) -> Option<&Line> {
        self.lines().find(|line| line.is(name))
    }

    /// Whether the first property with this name has `keyword` as its value.
    pub fn says(&self, name: &str, keyword: &str) -> bool {
        self.line(name).is_some_and(|line| line.value_is(keyword))
    }

    /// The value of the first property with this name, if it is a number.
    pub fn number(&self, name: &str) -> Option<u32> {
        self.line(name)?.value().trim().parse().ok()
    }

    /// The components that are nested directly in this one.
    pub fn components(&self) -> impl Iterator<Item = &Self> {
        self.items.iter().filter_map(|item| {
            if let Item::Component(child) = item {
                Some(&**child)
            } else {
                None
            }
        })
    }

    pub fn components_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Component(child) => Some(&mut **child),
            Item::Line(_) => None,
        })
    }

    /// The directly nested components with this name.
    pub fn children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.components().filter(move |child| child.is(name))
    }

    pub fn children_mut(&mut self, name: &str) -> impl Iterator<Item = &mut Self> {
        self.components_mut().filter(move |child| child.is(name))
    }

    /// Adds a line ahead of the nested components, where RFC 5545 §3.6 wants it.
    pub fn add(&mut self, line: Line) {
        self.add_all([line]);
    }

    pub fn add_all(&mut self, lines: impl IntoIterator<Item = Line>) {
        let place = self.start_of_children();
        self.items
            .splice(place..place, lines.into_iter().map(Item::Line));
    }

    /// Replaces the first line of that name, or adds the line. If the old line says the same, it
    /// keeps its bytes.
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

    /// Removes every property with this name.
    pub fn remove(&mut self, name: &str) {
        self.remove_lines(|line| line.is(name));
    }

    pub fn remove_lines(&mut self, mut unwanted: impl FnMut(&Line) -> bool) {
        self.items
            .retain(|item| !matches!(item, Item::Line(line) if unwanted(line)));
    }

    /// Removes the lines that match, except for the first of them.
    pub fn remove_all_but_first(&mut self, matches: impl Fn(&Line) -> bool) {
        let mut has_seen_one = false;
        self.remove_lines(|line| matches(line) && std::mem::replace(&mut has_seen_one, true));
    }

    pub fn push_child(&mut self, child: Self) {
        self.items.push(Item::Component(Box::new(child)));
    }

    /// Moves a child behind all the others. `number` counts among the children with that name.
    pub fn move_to_end(&mut self, name: &str, number: usize) {
        let is_named =
            |&place: &usize| matches!(&self.items[place], Item::Component(child) if child.is(name));
        if let Some(place) = (0..self.items.len()).filter(is_named).nth(number) {
            self.items[place..].rotate_left(1);
        }
    }

    /// Adds a child ahead of the other children.
    pub fn prepend_child(&mut self, child: Self) {
        let place = self.start_of_children();
        self.items.insert(place, Item::Component(Box::new(child)));
    }

    pub fn remove_children(&mut self, mut unwanted: impl FnMut(&Self) -> bool) {
        self.items
            .retain(|item| !matches!(item, Item::Component(child) if unwanted(child)));
    }

    /// The index in `items` of the first nested component, or else the length of `items`.
    fn start_of_children(&self) -> usize {
        self.items
            .iter()
            .position(|item| matches!(item, Item::Component(_)))
            .unwrap_or(self.items.len())
    }

    /// How many logical lines it has, with those of the components in it.
    pub(super) fn line_count(&self) -> usize {
        let count_of = |item: &Item| match item {
            Item::Line(_) => 1,
            Item::Component(child) => child.line_count(),
        };
        2 + self.items.iter().map(count_of).sum::<usize>()
    }

    pub(super) fn write(&self, line_end: &[u8], out: &mut Vec<u8>) {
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
