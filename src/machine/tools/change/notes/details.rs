//! Telling the model a detail of a question, which it may never see.

use crate::machine::query::Call;
use crate::machine::write::question::{Detail, Style};

/// Adds the detail to the call's notes, in the words that a person would read.
pub fn note_detail(call: &Call, detail: &Detail) {
    let style = Style {
        viewer: call.viewer(),
        has_history: call.config().history,
        quotes_text: false,
    };
    if let Some(sentence) = detail.sentence(style) {
        call.note(sentence);
    }
}
