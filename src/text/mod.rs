//! Handles text from a calendar, which must not be trusted: anybody who can send an invitation can
//! write it.
//!
//! Such text is kept in an [`Untrusted`], which gives it out only **scrubbed**: without invisible
//! characters, and without images that a client would fetch. [`inspect()`] looks for attempts to
//! instruct the model, and [`fence()`] marks where the text begins and ends in a result.

mod characters;
mod charset;
mod domain;
mod fence;
mod html;
mod images;
mod inspect;
mod listing;
mod scrub;
mod search;
mod shapes;
mod title;
mod untrusted;

pub use charset::decode;
pub use domain::is_within;
pub use fence::fence;
pub use html::{html_with_paragraph, text_of_html};
pub use inspect::{Signals, inspect};
pub use listing::listed;
pub use search::SearchQuery;
pub use title::Title;
pub use untrusted::{CUT_MARKER, Shown, Untrusted};

#[cfg(test)]
mod tests;
