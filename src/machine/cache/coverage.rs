//! Which part of a calendar a snapshot holds.

use crate::calendar::Kind;
use crate::calendar::busy::Span;
use std::collections::BTreeSet;

/// The entries that a snapshot is known to hold. The default value vouches for none.
#[derive(Clone, Default, PartialEq)]
pub struct Coverage {
    /// It holds every entry of these kinds.
    pub kinds: BTreeSet<Kind>,
    /// It holds every event in these spans, of which no two touch. If there is any span, it also
    /// holds every series, wherever that lies.
    pub spans: Vec<Span>,
}

impl Coverage {
    /// The coverage of a snapshot that holds the whole calendar.
    pub fn everything() -> Self {
        Self {
            kinds: Kind::ALL.into(),
            spans: Vec::new(),
        }
    }

    /// Whether it vouches for nothing.
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty() && self.spans.is_empty()
    }

    /// Whether it has every entry of that kind or, given a span, every event in it.
    pub fn includes(&self, kind: Kind, span: Option<&Span>) -> bool {
        let contains = |held: &Span, span: &Span| held.start <= span.start && span.end <= held.end;
        self.kinds.contains(&kind)
            || span.is_some_and(|span| self.spans.iter().any(|held| contains(held, span)))
    }

    /// Adds every entry of that kind or, given a span, every event in it.
    pub fn add(&mut self, kind: Kind, span: Option<Span>) {
        let Some(span) = span else {
            self.kinds.insert(kind);
            return;
        };
        let touches = |held: &mut Span| held.start <= span.end && span.start <= held.end;
        let mut merged = span.clone();
        for held in self.spans.extract_if(.., touches) {
            merged = merged.start.min(held.start)..merged.end.max(held.end);
        }
        self.spans.push(merged);
    }
}
