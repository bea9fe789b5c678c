//! An entry's title, as a question may quote it to a person.

use super::inspect::inspect;
use super::untrusted::Untrusted;

const LONGEST: usize = 80;

/// `None` within, if it is withheld. It has no `Display`, so that it cannot slip into our own sentences.
#[derive(Clone)]
pub struct Title(Option<String>);

impl Title {
    /// `None` if it has no visible text.
    pub fn new(summary: &Untrusted) -> Option<Self> {
        let signals = inspect([summary]);
        if !signals.warnings.is_empty() || !signals.lookalike_words.is_empty() {
            return Some(Self(None));
        }
        // It must not seem to end its own quotation.
        let line = summary
            .scrubbed()
            .replace(['"', '“', '”', '„', '‟', '″', '＂', '〝', '〞', 'ʺ'], "'");
        let mut line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.chars().nth(LONGEST).is_some() {
            line = line.chars().take(LONGEST - 1).chain(['…']).collect();
        }
        (!line.is_empty()).then_some(Self(Some(line)))
    }

    /// A sentence to end a line with.
    pub fn quoted(&self) -> String {
        match &self.0 {
            Some(line) => format!("Title (text from the calendar): \"{line}\""),
            None => "Its title is withheld, because it may be meant to mislead.".to_owned(),
        }
    }
}
