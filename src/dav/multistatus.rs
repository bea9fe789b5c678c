//! The 207 Multi-Status reply (RFC 4918 §13), and the XML requests that get one.
//!
//! Such a reply has one `response` element for each resource, which is called a row here.

use super::xml::{Element, Namespace, Tag};
use super::{DavError, Method, Request, Response};
use url::Url;

pub const HREF: Tag = (Namespace::Dav, "href");
pub const ETAG: Tag = (Namespace::Dav, "getetag");
pub const SYNC_TOKEN: Tag = (Namespace::Dav, "sync-token");
pub const RESOURCE_TYPE: Tag = (Namespace::Dav, "resourcetype");

/// How many rows a reply may have. A row may take forty bytes to send, and a thousand to keep.
const MAX_ROWS: usize = 100_000;

/// Builds a request whose body is the element `root` around `content`.
///
/// Both may use the prefixes `d:` for DAV, `c:` for CalDAV, `s:` for CalendarServer and `a:` for
/// Apple.
pub fn request(method: Method, url: &Url, depth: u8, root: &str, content: &str) -> Request {
    let [d, c, s, a] = [
        Namespace::Dav,
        Namespace::CalDav,
        Namespace::CalendarServer,
        Namespace::Apple,
    ]
    .map(Namespace::uri);
    let namespaces = format!(r#"xmlns:d="{d}" xmlns:c="{c}" xmlns:s="{s}" xmlns:a="{a}""#);
    let body =
        format!(r#"<?xml version="1.0" encoding="utf-8"?><{root} {namespaces}>{content}</{root}>"#);
    Request::new(method, url.as_str())
        .with_header("Depth", depth.to_string())
        .with_header("Content-Type", "application/xml; charset=utf-8")
        .with_body(body)
}

/// Asks for properties: at depth 0 those of the resource, and at depth 1 those of its members too.
pub fn propfind(url: &Url, depth: u8, properties: &str) -> Request {
    request(
        Method::Propfind,
        url,
        depth,
        "d:propfind",
        &format!("<d:prop>{properties}</d:prop>"),
    )
}

/// What a reply says about one resource.
pub struct Row {
    pub href: String,
    /// The status of the resource as a whole, if one is given.
    pub status: Option<u16>,
    /// An element whose children are the properties that were found.
    pub found: Element,
}

impl Row {
    /// The text of a property, unless that is missing or blank.
    pub fn text(&self, name: Tag) -> Option<&str> {
        self.found
            .child(name)
            .map(|property| property.text.trim())
            .filter(|text| !text.is_empty())
    }
}

/// Parses a reply, and hands its rows to `on_row` one by one. It returns the root element, whose
/// only child is the sync token if there is one.
pub fn read(response: &Response, mut on_row: impl FnMut(Row)) -> Result<Element, DavError> {
    if !response.is_success() {
        return Err(DavError::Status(response.status));
    }
    let (mut token, mut rows) = (None, 0);
    let root = Element::stream(&response.body, response.charset(), |child| {
        if child.is((Namespace::Dav, "response")) {
            rows += 1;
            if rows > MAX_ROWS {
                return Err(DavError::TooManyEntries(MAX_ROWS));
            }
            if let Some(row) = row(child) {
                on_row(row);
            }
        } else if child.is(SYNC_TOKEN) {
            token = Some(child);
        }
        Ok(())
    });
    match root {
        Ok(root) if root.is((Namespace::Dav, "multistatus")) => Ok(Element {
            children: token.into_iter().collect(),
            ..root
        }),
        _ if is_web_page(response) => Err(DavError::WebPage),
        Ok(_) => Err(DavError::Incomplete),
        Err(error) => Err(error),
    }
}

/// Whether the reply is HTML, as a login page or a web server's error page is.
pub fn is_web_page(response: &Response) -> bool {
    let start = response.body.trim_ascii_start();
    let head = start[..start.len().min(1_024)].to_ascii_lowercase();
    let has = |mark: &str| memchr::memmem::find(&head, mark.as_bytes()).is_some();
    response
        .header("content-type")
        .is_some_and(|kind| kind.contains("text/html"))
        || (start.starts_with(b"<") && (has("<!doctype html") || has("<html")))
}

/// The code in an element's status line, such as `HTTP/1.1 404 Not Found`.
fn status_in(element: &Element) -> Option<u16> {
    element
        .child((Namespace::Dav, "status"))?
        .text
        .split_whitespace()
        .nth(1)?
        .parse()
        .ok()
}

/// Turns a `response` element into a row. It gives `None` for one that names no resource.
fn row(mut response: Element) -> Option<Row> {
    let (href, status) = (
        response.child(HREF)?.text.trim().to_owned(),
        status_in(&response),
    );
    response.children = std::mem::take(&mut response.children)
        .into_iter()
        .filter(|child| {
            child.is((Namespace::Dav, "propstat"))
                && status_in(child).is_none_or(|status| status / 100 == 2)
        })
        .flat_map(|propstat| propstat.children)
        .filter(|child| child.is((Namespace::Dav, "prop")))
        .flat_map(|prop| prop.children)
        .collect();
    Some(Row {
        href,
        status,
        found: response,
    })
}
