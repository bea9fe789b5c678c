//! Decodes bytes into text.

use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;

/// Decodes by the byte order mark, or else by the charset of that name, or else as UTF-8. A stray
/// byte becomes U+FFFD.
pub fn decode<'a>(bytes: &'a [u8], charset: Option<&str>) -> Cow<'a, str> {
    charset
        .and_then(|name| Encoding::for_label_no_replacement(name.as_bytes()))
        .unwrap_or(UTF_8)
        .decode(bytes)
        .0
}
