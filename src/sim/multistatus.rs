//! Writing DAV XML (RFC 4918 §13, §16).

use super::profile::{Profile, Quirk};
use crate::Response;
use crate::dav::xml::{Element, Namespace};
use quick_xml::escape::partial_escape;

const PROLOGUE: &str = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n";
const NAMESPACES: &str = " xmlns:d=\"DAV:\" xmlns:c=\"urn:ietf:params:xml:ns:caldav\" \
    xmlns:cs=\"http://calendarserver.org/ns/\" xmlns:a=\"http://apple.com/ns/ical/\" \
    xmlns:r=\"http://radicale.org/ns/\" xmlns:x=\"urn:example:other\"";

/// A 207 reply that is being written, with one row for each resource.
pub(super) struct Multistatus<'a> {
    xml: String,
    /// The properties that the request asks for.
    asked: &'a [Element],
    /// The status line for the properties that a resource lacks.
    status_of_unset: &'static str,
    declares_nextcloud: bool,
}

impl<'a> Multistatus<'a> {
    /// Begins a reply to the `<prop>` list in `request`.
    pub fn answering(request: &'a Element, profile: &Profile) -> Self {
        let declare = |quirk, prefix, namespace: Namespace| {
            if profile.has(quirk) {
                format!(" xmlns:{prefix}=\"{}\"", namespace.uri())
            } else {
                String::new()
            }
        };
        let sabre = declare(Quirk::DeclaresSabreNamespace, "s", Namespace::Sabre);
        let nextcloud = declare(Quirk::TrashBin, "nc", Namespace::Nextcloud);
        Self {
            xml: format!("{PROLOGUE}<d:multistatus{NAMESPACES}{sabre}{nextcloud}>"),
            declares_nextcloud: profile.has(Quirk::TrashBin),
            asked: request
                .child((Namespace::Dav, "prop"))
                .map_or(&[], |prop| &prop.children),
            status_of_unset: if profile.has(Quirk::EmptyPropIsOk) {
                OK
            } else {
                NOT_FOUND
            },
        }
    }

    pub fn asks_for(&self, name: &str) -> bool {
        self.asked.iter().any(|property| property.name == name)
    }

    /// Adds a resource. `value` gives a property's content as XML.
    pub fn row(&mut self, href: &str, value: impl Fn(Namespace, &str) -> Option<String>) {
        let (mut found, mut unset) = (String::new(), String::new());
        for property in self.asked {
            let (prefix, name) = (self.prefix(property.namespace), property.name.as_str());
            match value(property.namespace, name) {
                Some(content) => {
                    found.extend(["<", prefix, name, ">", &content, "</", prefix, name, ">"])
                }
                None => unset.extend(["<", prefix, name, "/>"]),
            }
        }
        self.xml.extend(["<d:response>", &self::href(href)]);
        if !found.is_empty() {
            self.propstat(&found, OK);
        }
        if !unset.is_empty() {
            self.propstat(
                if self.status_of_unset == OK {
                    ""
                } else {
                    &unset
                },
                self.status_of_unset,
            );
        }
        self.xml.push_str("</d:response>\n");
    }

    fn prefix(&self, namespace: Namespace) -> &'static str {
        match namespace {
            Namespace::Dav => "d:",
            Namespace::CalDav => "c:",
            Namespace::CalendarServer => "cs:",
            Namespace::Apple => "a:",
            Namespace::Radicale => "r:",
            Namespace::Nextcloud if self.declares_nextcloud => "nc:",
            _ => "x:",
        }
    }

    /// Adds a group of properties that share a status.
    fn propstat(&mut self, properties: &str, status: &str) {
        self.xml.extend([
            "<d:propstat><d:prop>",
            properties,
            "</d:prop><d:status>",
            status,
            "</d:status></d:propstat>",
        ]);
    }

    /// Adds a resource that has only a status, such as one that is gone.
    pub fn status_row(&mut self, href: &str, status: &str) {
        self.xml.extend([
            "<d:response>",
            &self::href(href),
            "<d:status>",
            status,
            "</d:status></d:response>\n",
        ]);
    }

    pub fn sync_token(&mut self, token: &str) {
        self.xml
            .extend(["<d:sync-token>", token, "</d:sync-token>"]);
    }

    pub fn finish(self) -> Response {
        xml_reply(207, self.xml + "</d:multistatus>\n")
    }
}

const OK: &str = "HTTP/1.1 200 OK";
pub(super) const NOT_FOUND: &str = "HTTP/1.1 404 Not Found";

/// Escapes text for XML.
pub(super) fn text(content: &str) -> String {
    partial_escape(content).into_owned()
}

pub(super) fn href(target: &str) -> String {
    format!("<d:href>{}</d:href>", partial_escape(target))
}

/// Returns a refusal that names the precondition, such as `c:no-uid-conflict`.
pub(super) fn violated(status: u16, precondition: &str) -> Response {
    xml_reply(
        status,
        format!("{PROLOGUE}<d:error{NAMESPACES}><{precondition}/></d:error>\n"),
    )
}

fn xml_reply(status: u16, xml: String) -> Response {
    Response::new(status)
        .with_header("Content-Type", "application/xml; charset=utf-8")
        .with_body(xml)
}
