//! Calendar text is a stranger's text: anyone who can send an invitation can write it.

mod characters;
mod charset;
mod domain;
mod fence;
mod html;
mod images;
mod inspect;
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
pub use search::SearchQuery;
pub use title::Title;
pub use untrusted::{CUT_MARKER, Shown, Untrusted};

#[cfg(test)]
mod tests;
