//! Addresses that a server gives (hrefs). They are checked before use, and compared decoded.

use super::DavError;
use super::origin::may_receive_credentials;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;
use url::Url;

/// The characters that must be percent-encoded in one segment of a path.
const NOT_IN_A_SEGMENT: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'`')
    .add(b'{')
    .add(b'}')
    .add(b'/')
    .add(b'\\');
const MAX_HOST_NAME_LENGTH: usize = 253;

/// Resolves an href or a Location against `base`. It fails if that leads where the credentials for
/// `configured` may not go.
pub fn resolve(configured: &Url, base: &Url, href: &str) -> Result<Url, DavError> {
    let mut url = base.join(href.trim()).map_err(|_| DavError::Incomplete)?;
    url.set_fragment(None);
    // A server behind a TLS proxy takes itself for plain HTTP.
    if (configured.scheme(), url.scheme()) == ("https", "http") && url.host() == configured.host() {
        let _ = url
            .set_scheme("https")
            .and_then(|()| url.set_port(configured.port()));
    }
    if may_receive_credentials(configured, &url) {
        return Ok(url);
    }
    // The origin goes into a message, so it must not be able to carry a sentence.
    let is_plain =
        |character: &char| character.is_ascii_alphanumeric() || ":/.-[]".contains(*character);
    Err(DavError::ForeignOrigin(
        url.origin()
            .ascii_serialization()
            .chars()
            .filter(is_plain)
            .take(MAX_HOST_NAME_LENGTH)
            .collect(),
    ))
}

/// The URL as that of a collection, with a final slash and no query.
pub fn as_collection(mut url: Url) -> Url {
    url.set_query(None);
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    url
}

/// The decoded segments of a path: `@` and `%40` are the same, and a final slash means nothing.
pub fn segments(path: &str) -> Vec<Vec<u8>> {
    path.split('/')
        .filter(|segment| !segment.is_empty())
        .map(|segment| percent_decode_str(segment).collect())
        .collect()
}

/// Whether two URLs name the same resource, however each is encoded.
pub fn is_same(one: &Url, other: &Url) -> bool {
    one.origin() == other.origin() && segments(one.path()) == segments(other.path())
}

/// The last segment of an entry's path.
///
/// It keeps the server's encoding for requests, and is compared by its decoded bytes.
#[derive(Clone, Debug)]
pub struct Name {
    encoded: Rc<str>,
    decoded: Rc<[u8]>,
}

impl Name {
    /// Makes a name from a segment, which may already be percent-encoded.
    pub fn new(segment: &str) -> Self {
        let encoded = Rc::<str>::from(Cow::from(utf8_percent_encode(segment, NOT_IN_A_SEGMENT)));
        let decoded = Cow::from(percent_decode_str(segment));
        // Nearly every name is its own encoding, and then the two share their bytes.
        Self {
            decoded: if *decoded == *encoded.as_bytes() {
                Rc::clone(&encoded).into()
            } else {
                decoded.into()
            },
            encoded,
        }
    }

    /// Makes a name from text in which a percent sign stands for itself.
    pub fn from_decoded(text: &str) -> Self {
        Self::new(&text.replace('%', "%25"))
    }

    /// The name of `url`, if that is a direct member of the collection and no collection itself.
    pub fn in_collection(collection: &Url, url: &Url) -> Option<Self> {
        let (parent, last) = url.path().rsplit_once('/')?;
        let is_parent = collection.path().strip_suffix('/') == Some(parent)
            || segments(collection.path()) == segments(parent);
        (is_parent && !last.is_empty() && url.origin() == collection.origin())
            .then(|| Self::new(last))
    }

    pub fn encoded(&self) -> &str {
        &self.encoded
    }

    pub(super) fn decoded(&self) -> &[u8] {
        &self.decoded
    }

    /// Whether a request for it stays inside its collection, also on a server that decodes twice.
    pub fn is_safe(&self) -> bool {
        let twice: Vec<u8> = percent_encoding::percent_decode(&self.decoded).collect();
        let stems: Vec<_> = twice
            .split(|&byte| byte == b'/')
            .map(before_semicolon)
            .collect();
        // An encoded slash is allowed in the middle, since some names are made from URLs.
        let has_empty_end = [stems.first(), stems.last()]
            .into_iter()
            .flatten()
            .any(|stem| stem.is_empty());
        let has_dots = stems.iter().any(|stem| matches!(*stem, b"." | b".."));
        let is_forbidden = |&byte: &u8| byte == b'\\' || byte.is_ascii_control();
        !has_empty_end && !has_dots && !twice.iter().any(is_forbidden)
    }
}

/// A segment as a servlet container reads it, which drops whatever follows a semicolon.
fn before_semicolon(segment: &[u8]) -> &[u8] {
    let mut pieces = segment.split(|&byte| byte == b';');
    pieces.next().unwrap_or_default().trim_ascii()
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.decoded == other.decoded
    }
}

impl Eq for Name {}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.decoded.cmp(&other.decoded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_spellings_are_one_name() {
        assert_eq!(Name::new("a@b%c3%a9.ics"), Name::new("a%40bé.ics"));
    }

    #[test]
    fn no_name_leaves_its_collection() {
        for name in [
            "",
            ".",
            "..",
            "%2E%2E",
            "%252e%252e",
            "..;x",
            "..%2Fa",
            "a%2F..%2F..%2Fb",
            "a%252F.%252Fb",
            "%2Fa",
            "a%2F",
            "..\\home",
            "a%5Cb",
            "a%0Ab",
        ] {
            assert!(!Name::new(name).is_safe(), "{name}");
        }
        assert!(
            Name::new("a b?#.ics").is_safe()
                && Name::new("https:%2F%2Fexample.test%2F7.ics").is_safe()
        );
        assert_eq!(Name::new("a b?#.ics").encoded(), "a%20b%3F%23.ics");
    }
}
