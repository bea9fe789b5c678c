//! An entry's title or another short text, as a question may quote it to a person.

use super::inspect::inspect;
use super::untrusted::Untrusted;

/// The most characters of a title that are quoted.
const MAX_CHARS: usize = 80;

/// A title on one line, or `None` if it is withheld because it may be meant to mislead. It has no
/// `Display`, so that it cannot slip into our own sentences.
#[derive(Clone)]
pub struct Title(Option<String>);

impl Title {
    /// Prepares a title for quoting. Returns `None` if it has no visible text.
    pub fn new(summary: &Untrusted) -> Option<Self> {
        let signals = inspect([summary]);
        if !signals.warnings.is_empty() || !signals.lookalike_words.is_empty() {
            return Some(Self(None));
        }
        // The title must not seem to end its own quotation.
        let line = summary
            .scrubbed()
            .replace(['"', '“', '”', '„', '‟', '″', '＂', '〝', '〞', 'ʺ'], "'");
        let mut line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.chars().nth(MAX_CHARS).is_some() {
            line = line.chars().take(MAX_CHARS - 1).chain(['…']).collect();
        }
        (!line.is_empty()).then_some(Self(Some(line)))
    }

    /// The text between quotation marks, unless it is withheld.
    pub fn quoted(&self) -> Option<String> {
        self.0.as_ref().map(|line| format!("\"{line}\""))
    }
}
