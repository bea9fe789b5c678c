//! From bytes to text.

use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;

/// By the byte order mark, else the charset of that name, else UTF-8. A stray byte becomes U+FFFD.
pub fn decode<'a>(bytes: &'a [u8], charset: Option<&str>) -> Cow<'a, str> {
    charset
        .and_then(|name| Encoding::for_label_no_replacement(name.as_bytes()))
        .unwrap_or(UTF_8)
        .decode(bytes)
        .0
}
