//! The 207 reply (RFC 4918 §13), and the XML requests that get one.

use super::xml::{Element, Namespace, Tag};
use super::{DavError, Method, Request, Response};
use url::Url;

pub const HREF: Tag = (Namespace::Dav, "href");
pub const ETAG: Tag = (Namespace::Dav, "getetag");
pub const SYNC_TOKEN: Tag = (Namespace::Dav, "sync-token");
pub const RESOURCE_TYPE: Tag = (Namespace::Dav, "resourcetype");

/// A row may take forty bytes to send, and a thousand to keep.
const MAX_ROWS: usize = 100_000;

/// `root` is a prefixed name: `d:` for DAV, `c:` for CalDAV, `s:` for CalendarServer, `a:` for Apple.
pub fn request(method: Method, url: &Url, depth: u8, root: &str, content: &str) -> Request {
    let [d, c, s, a] = [
        Namespace::Dav,
        Namespace::CalDav,
        Namespace::CalendarServer,
        Namespace::Apple,
    ]
    .map(Namespace::uri);
    let body = format!(
        r#"<?xml version="1.0" encoding="utf-8"?><{root} xmlns:d="{d}" xmlns:c="{c}" xmlns:s="{s}" xmlns:a="{a}">{content}</{root}>"#
    );
    Request::new(method, url.as_str())
        .with_header("Depth", depth.to_string())
        .with_header("Content-Type", "application/xml; charset=utf-8")
        .with_body(body)
}

pub fn propfind(url: &Url, depth: u8, properties: &str) -> Request {
    request(
        Method::Propfind,
        url,
        depth,
        "d:propfind",
        &format!("<d:prop>{properties}</d:prop>"),
    )
}

pub struct Row {
    pub href: String,
    /// Of the resource as a whole, where one is given.
    pub status: Option<u16>,
    /// Its children are the properties that were found.
    pub found: Element,
}

impl Row {
    pub fn text(&self, name: Tag) -> Option<&str> {
        self.found
            .child(name)
            .map(|property| property.text.trim())
            .filter(|text| !text.is_empty())
    }
}

/// Hands over the rows one by one, and returns the root with its children that are no rows.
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
            row(child).into_iter().for_each(&mut on_row);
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

pub fn is_web_page(response: &Response) -> bool {
    let start = response.body.trim_ascii_start();
    let head = start[..start.len().min(1_024)].to_ascii_lowercase();
    let has = |mark: &str| memchr::memmem::find(&head, mark.as_bytes()).is_some();
    response
        .header("content-type")
        .is_some_and(|kind| kind.contains("text/html"))
        || (start.starts_with(b"<") && (has("<!doctype html") || has("<html")))
}

fn status_in(element: &Element) -> Option<u16> {
    element
        .child((Namespace::Dav, "status"))?
        .text
        .split_whitespace()
        .nth(1)?
        .parse()
        .ok()
}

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
