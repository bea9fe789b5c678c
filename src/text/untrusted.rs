//! The type that keeps calendar text from leaving unscrubbed.

use std::fmt;

use super::characters::is_invisible;
use super::scrub::scrub;
use super::search::{SearchQuery, are_same_words};

/// The mark that follows text that was cut. Its first character can complete neither `![` nor an
/// HTML tag.
pub const CUT_MARKER: &str = "…⟦cut⟧";

/// Text from the CalDAV server. It has no `Display` and no `Serialize`: the only way out is through
/// scrubbing.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Untrusted(String);

/// Scrubbed text of bounded length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    /// The text, which ends with [`CUT_MARKER`] if it was cut.
    pub text: String,
    /// Whether there is more.
    pub was_cut: bool,
}

impl Untrusted {
    /// Wraps text as the server sent it.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Whether the server sent no characters at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text without invisible characters, with `\n` for every line break, and with its images
    /// defused.
    pub fn scrubbed(&self) -> String {
        scrub(&self.0)
    }

    /// The scrubbed text, cut to at most `max_chars` characters and then marked.
    pub fn shown(&self, max_chars: usize) -> Shown {
        let text = self.scrubbed();
        let Some((end, _)) = text.char_indices().nth(max_chars) else {
            return Shown {
                text,
                was_cut: false,
            };
        };
        // A cut through an emoji would leave its joiner or tags with nothing to shape.
        Shown {
            text: [text[..end].trim_end_matches(is_invisible), CUT_MARKER].concat(),
            was_cut: true,
        }
    }

    /// Whether `argument` only repeats what was shown, so that writing it would lose what scrubbing
    /// removed.
    pub fn was_shown_as(&self, argument: &str) -> bool {
        self.scrubbed() == argument
    }

    /// Whether the text holds `query`, whatever the case, accents and spacing of either.
    pub fn contains(&self, query: &SearchQuery) -> bool {
        query.is_in(&self.0)
    }

    /// Whether each word of `query` is in at least one of the texts.
    pub fn contain_all_words(texts: &[Self], query: &SearchQuery) -> bool {
        query.has_each_word_in(texts.iter().map(Self::raw))
    }

    /// Whether the two are equal but for case, accents and spacing.
    pub fn same_words_as(&self, other: &str) -> bool {
        are_same_words(&self.0, other)
    }

    pub(super) fn raw(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Untrusted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Untrusted({} bytes)", self.0.len())
    }
}
