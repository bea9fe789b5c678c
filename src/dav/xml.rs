//! The XML of a reply as a small tree, with limits on its size.

use crate::text;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::ResolveResult;
use quick_xml::{NsReader, XmlVersion};

const MAX_DEPTH: usize = 64;
const MAX_ATTRIBUTES: usize = 64;
/// This bounds the memory of one row of a multistatus. Real rows have a few dozen elements.
const MAX_ELEMENTS_IN_CHILD: usize = 100_000;
/// This bounds the time to parse a reply. It allows thirty for each row of the longest list.
const MAX_ELEMENTS: usize = 3_000_000;

/// The XML namespaces that mean something to us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Dav,
    CalDav,
    CalendarServer,
    Apple,
    Radicale,
    Cyrus,
    Sogo,
    Sabre,
    OwnCloud,
    Nextcloud,
    Other,
}

impl Namespace {
    const KNOWN: [Self; 10] = [
        Self::Dav,
        Self::CalDav,
        Self::CalendarServer,
        Self::Apple,
        Self::Radicale,
        Self::Cyrus,
        Self::Sogo,
        Self::Sabre,
        Self::OwnCloud,
        Self::Nextcloud,
    ];

    pub fn uri(self) -> &'static str {
        match self {
            Self::Dav => "DAV:",
            Self::CalDav => "urn:ietf:params:xml:ns:caldav",
            Self::CalendarServer => "http://calendarserver.org/ns/",
            Self::Apple => "http://apple.com/ns/ical/",
            Self::Radicale => "http://radicale.org/ns/",
            Self::Cyrus => "http://cyrusimap.org/ns/",
            Self::Sogo => "urn:inverse:params:xml:ns:inverse-dav",
            Self::Sabre => "http://sabredav.org/ns",
            Self::OwnCloud => "http://owncloud.org/ns",
            Self::Nextcloud => "http://nextcloud.com/ns",
            Self::Other => "",
        }
    }
}

/// A namespace and a local name.
pub type Tag = (Namespace, &'static str);

/// One element with all that is in it.
#[derive(Clone, Debug)]
pub struct Element {
    pub namespace: Namespace,
    pub name: String,
    pub attributes: Vec<(String, String)>,
    /// Its own text, with line ends as they were sent. Normalising them by the rules of XML 1.1
    /// would split iCalendar lines.
    pub text: String,
    pub children: Vec<Element>,
}

/// Why a reply cannot be read as XML.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum XmlError {
    #[error("it is not complete, well-formed XML")]
    Malformed,
    #[error("it has a DOCTYPE, which is refused")]
    DocType,
    #[error("its XML is nested deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    #[error(
        "one of its rows has more than the limit of {MAX_ELEMENTS_IN_CHILD} XML \
         elements and attributes"
    )]
    TooWide,
    #[error("it has more than the limit of {MAX_ELEMENTS} XML elements and attributes")]
    TooLong,
}

impl Element {
    /// Parses a short document into one tree.
    pub fn parse(bytes: &[u8]) -> Result<Self, XmlError> {
        let mut children = Vec::new();
        let root = Self::stream(bytes, None, |child| {
            children.push(child);
            Ok::<_, XmlError>(())
        })?;
        Ok(Self { children, ..root })
    }

    /// Parses a document and hands over the root's children one by one, so that a long reply is
    /// never one tree. It returns the root without them.
    ///
    /// `charset` is that of the reply, which outranks the one in the declaration (RFC 7303 §3.2).
    pub fn stream<E: From<XmlError>>(
        bytes: &[u8],
        charset: Option<&str>,
        mut on_child: impl FnMut(Self) -> Result<(), E>,
    ) -> Result<Self, E> {
        // One entry with a stray byte or a bare `&` must not sink the reply that carries it.
        let text = text::decode(bytes, charset.or(declared_encoding(bytes).as_deref()));
        let mut reader = NsReader::from_str(&text);
        reader.config_mut().allow_dangling_amp = true;
        reader.config_mut().expand_empty_elements = true;

        let mut open: Vec<Self> = Vec::new();
        let mut root = None;
        let (mut elements, mut elements_in_child) = (0, 0);
        loop {
            let (namespace, event) = reader
                .read_resolved_event()
                .map_err(|_| XmlError::Malformed)?;
            match (event, open.last_mut()) {
                (Event::DocType(_), _) => return Err(XmlError::DocType.into()),
                (Event::Eof, None) => return Ok(root.ok_or(XmlError::Malformed)?),
                (Event::Eof, Some(_)) => return Err(XmlError::Malformed.into()),
                (Event::Start(_), _) if root.is_some() => return Err(XmlError::Malformed.into()),
                (Event::Start(start), _) => {
                    let element = Self::opened_by(&namespace, &start);
                    elements_in_child += if open.is_empty() { 0 } else { element.size() };
                    elements += element.size();
                    if elements > MAX_ELEMENTS {
                        return Err(XmlError::TooLong.into());
                    } else if open.len() == MAX_DEPTH {
                        return Err(XmlError::TooDeep.into());
                    } else if elements_in_child > MAX_ELEMENTS_IN_CHILD {
                        return Err(XmlError::TooWide.into());
                    }
                    open.push(element);
                }
                (Event::End(_), _) => {
                    let element = open.pop().ok_or(XmlError::Malformed)?;
                    match open.as_mut_slice() {
                        [] => root = Some(element),
                        [_root] => {
                            elements_in_child = 0;
                            on_child(element)?;
                        }
                        [.., parent] => parent.children.push(element),
                    }
                }
                (Event::Text(text), Some(parent)) => parent.text.push_str(&text),
                (Event::CData(text), Some(parent)) => parent.text.push_str(&text),
                (Event::GeneralRef(reference), Some(parent)) => {
                    match (reference.resolve_char_ref(), resolve_xml_entity(&reference)) {
                        (Ok(Some(character)), _) => parent.text.push(character),
                        (_, Some(entity)) => parent.text.push_str(entity),
                        _ => parent.text.extend(["&", &reference, ";"]),
                    }
                }
                _ => {}
            }
        }
    }

    /// The element that a start tag opens, still empty.
    fn opened_by(namespace: &ResolveResult, start: &BytesStart) -> Self {
        let is_bound_to = |known: &Namespace| match namespace {
            ResolveResult::Bound(uri) => uri.0 == known.uri(),
            _ => false,
        };
        let attributes = start
            .attributes()
            .with_checks(false)
            .map_while(Result::ok)
            .take(MAX_ATTRIBUTES)
            .filter_map(|attribute| {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
                Some((attribute.key.0.to_owned(), value.into_owned()))
            })
            .collect();
        Self {
            namespace: Namespace::KNOWN
                .into_iter()
                .find(is_bound_to)
                .unwrap_or(Namespace::Other),
            name: start.local_name().into_inner().to_owned(),
            attributes,
            text: String::new(),
            children: Vec::new(),
        }
    }

    /// How many elements and attributes it is made of.
    pub fn size(&self) -> usize {
        1 + self.attributes.len() + self.children.iter().map(Self::size).sum::<usize>()
    }

    pub fn is(&self, (namespace, name): Tag) -> bool {
        self.namespace == namespace && self.name == name
    }

    /// Its children with that name.
    pub fn all(&self, name: Tag) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.is(name))
    }

    /// Its first child with that name.
    pub fn child(&self, name: Tag) -> Option<&Self> {
        self.all(name).next()
    }

    /// The first element of that name at any depth.
    pub fn descendant(&self, name: Tag) -> Option<&Self> {
        self.children.iter().find_map(|child| {
            if child.is(name) {
                Some(child)
            } else {
                child.descendant(name)
            }
        })
    }

    /// Whether it, or any element within it, is in that namespace.
    pub fn has_any_from(&self, namespace: Namespace) -> bool {
        self.namespace == namespace
            || self
                .children
                .iter()
                .any(|child| child.has_any_from(namespace))
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }
}

/// The encoding that the XML declaration names.
fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let Ok(Event::Decl(declaration)) = NsReader::from_reader(bytes).read_event() else {
        return None;
    };
    Some(declaration.encoding()?.ok()?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_joins_references_and_cdata_and_keeps_line_ends() {
        let root =
            Element::parse(b"<a xmlns='DAV:'><b>x &amp; y&#13;\n<![CDATA[<z>]]> & \xff</b></a>")
                .unwrap();
        assert_eq!(
            root.child((Namespace::Dav, "b")).unwrap().text,
            "x & y\r\n<z> & \u{fffd}"
        );
    }

    #[test]
    fn incomplete_documents_are_errors() {
        for bad in ["", "<a><b>", "<a/><a/>", "<a></b>", "plain"] {
            assert_eq!(
                Element::parse(bad.as_bytes()).unwrap_err(),
                XmlError::Malformed,
                "{bad}"
            );
        }
        assert_eq!(
            Element::parse(b"<!DOCTYPE a><a/>").unwrap_err(),
            XmlError::DocType
        );
    }

    #[test]
    fn depth_is_limited_to_64() {
        let nested =
            |depth| Element::parse(("<a>".repeat(depth) + &"</a>".repeat(depth)).as_bytes());
        assert!(nested(64).is_ok());
        assert_eq!(nested(65).unwrap_err(), XmlError::TooDeep);
    }
}
