//! The block of text that goes ahead of a getter's JSON, and the note on reading further.

use super::EntryView;
use crate::text::{self, CUT_MARKER};

/// The marks around an entry's text, which tell a model where a stranger's words begin and end.
#[derive(Clone, Copy)]
pub struct Fence {
    /// The random part of the marks, which the text cannot know and so cannot imitate.
    pub uuid: uuid::Uuid,
    /// How many characters are left out at the start of the entry's description.
    pub skipped: usize,
}

impl Fence {
    /// What people wrote in the entry, between the marks.
    pub fn around(self, entry: &EntryView) -> String {
        let lines: Vec<_> = entry
            .labelled_texts()
            .into_iter()
            .map(|(label, text)| format!("{label}: {text}"))
            .collect();
        let warnings = entry.warnings.as_deref().unwrap_or_default();
        text::fence(self.uuid, warnings, &lines.join("\n"))
    }

    /// Tells a model how to read the rest of the description, if that was cut.
    pub fn note_on_reading_on(self, entry: &EntryView) -> Option<String> {
        let mut shown = entry.description.as_deref()?;
        if self.skipped > 0 {
            shown = shown.strip_prefix(CUT_MARKER)?;
        }
        let reached = self.skipped + shown.strip_suffix(CUT_MARKER)?.chars().count();
        Some(format!(
            "The description is cut after {reached} characters. For more, repeat the call with \
             description_from={reached}."
        ))
    }
}
