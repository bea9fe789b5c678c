//! Making the texts and lists of a result shorter, and keeping account of what was cut.

use crate::text::Untrusted;

/// How much of each text and list is shown.
#[derive(Clone, Copy)]
pub struct Depth {
    pub characters: usize,
    pub items: usize,
    /// How many characters of the description an earlier call has shown.
    pub skipped: usize,
}

impl Depth {
    /// The depth of each entry in a listing.
    pub const LISTING: Self = Self {
        characters: 2_000,
        items: 100,
        skipped: 0,
    };
    /// The depth of an entry that was asked for by its id.
    pub const FULL: Self = Self {
        characters: 100_000,
        items: 2_000,
        skipped: 0,
    };
}

/// Cuts the fields that it is given down to one [`Depth`].
pub struct Shortener {
    depth: Depth,
    cuts: Vec<Cut>,
}

/// A field that has lost something.
struct Cut {
    field: &'static str,
    /// How many items a list has kept, and how many it had. It is `None` if only text was cut.
    items: Option<(usize, usize)>,
}

impl Shortener {
    /// A shortener that has cut nothing yet.
    pub fn new(depth: Depth) -> Self {
        Self {
            depth,
            cuts: Vec::new(),
        }
    }

    /// How much of each text and list it keeps.
    pub fn depth(&self) -> Depth {
        self.depth
    }

    /// Cuts each of these texts, which lie in that field of the result.
    pub fn texts<'a>(
        &mut self,
        field: &'static str,
        texts: impl IntoIterator<Item = &'a mut String>,
    ) {
        for text in texts {
            if text.len() > self.depth.characters {
                let shown = Untrusted::new(std::mem::take(text)).shown(self.depth.characters);
                *text = shown.text;
                if shown.was_cut {
                    self.record(field, None);
                }
            }
        }
    }

    /// Drops the last items of a list that is a field of the result, and gives those that stay.
    pub fn list<'a, T>(
        &mut self,
        field: &'static str,
        list: impl Into<Option<&'a mut Vec<T>>>,
    ) -> &'a mut [T] {
        let Some(list) = list.into() else {
            return &mut [];
        };
        if list.len() > self.depth.items {
            self.record(field, Some((self.depth.items, list.len())));
            list.truncate(self.depth.items);
        }
        list
    }

    /// Lets `shorten` cut something that lies within a field. Its cuts count as that field's.
    pub fn within(&mut self, field: &'static str, shorten: impl FnOnce(&mut Self)) {
        let mut inner = Self::new(self.depth);
        shorten(&mut inner);
        if !inner.cuts.is_empty() {
            self.record(field, None);
        }
    }

    /// The fields that have lost something.
    pub fn cut_fields(&self) -> impl Iterator<Item = &'static str> {
        self.cuts.iter().map(|cut| cut.field)
    }

    /// A sentence on each field that has lost something.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.cuts.iter().map(|Cut { field, items }| match items {
            Some((kept, all)) => format!("For lack of room, `{field}` has only {kept} of {all}."),
            None => format!("For lack of room, something in `{field}` was cut."),
        })
    }

    fn record(&mut self, field: &'static str, items: Option<(usize, usize)>) {
        if self.cut_fields().all(|known| known != field) {
            self.cuts.push(Cut { field, items });
        }
    }
}

/// The greatest number from `low` to `high` that `fits`, or `low` if none does.
///
/// All numbers below one that fits must fit too.
pub fn largest_fitting(mut low: usize, mut high: usize, fits: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
