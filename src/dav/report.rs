//! The requests that read many entries of one calendar (RFC 4791 §7.8 to §7.10, RFC 6578).

use super::href::Name;
use super::multistatus;
use super::registry::Calendar;
use super::sync_strategy::Listing;
use super::{Method, Request};
use crate::calendar::Kind;
use crate::calendar::busy::Span;
use quick_xml::escape::escape;

/// The properties that give an entry whole. GMX fails a report that does not ask for the ETag.
const WITH_DATA: &str = "<d:prop><d:getetag/><c:calendar-data/></d:prop>";
const WITHOUT_DATA: &str = "<d:prop><d:getetag/></d:prop>";
pub(super) const NO_FILTER: &str = r#"<c:filter><c:comp-filter name="VCALENDAR"/></c:filter>"#;

/// Which entries a query asks for.
pub enum Criterion {
    Everything,
    /// All entries of that kind.
    All(Kind),
    /// The events that the server takes to lie in that span.
    EventsIn(Span),
    /// The events that have a property of that name.
    EventsWith(&'static str),
    /// The entries of that kind whose UID contains that text.
    WithUid(Kind, String),
}

/// Asks for the entries that meet the criterion.
pub fn query(calendar: &Calendar, criterion: &Criterion) -> Request {
    let filter = match criterion {
        Criterion::Everything => NO_FILTER.to_owned(),
        Criterion::All(kind) => filter_on(*kind, ""),
        Criterion::EventsIn(span) => filter_on(Kind::Event, &time_range(span)),
        Criterion::EventsWith(name) => {
            filter_on(Kind::Event, &format!(r#"<c:prop-filter name="{name}"/>"#))
        }
        Criterion::WithUid(kind, uid) => {
            let uid = escape(uid);
            let test = format!(r#"<c:text-match collation="i;octet">{uid}</c:text-match>"#);
            filter_on(*kind, &property_filter("UID", &test))
        }
    };
    calendar_query(calendar, WITH_DATA, &filter)
}

/// Searches for a title that no event has, to see whether the server can search at all.
pub fn probe_text_match(calendar: &Calendar, nonsense: uuid::Uuid) -> Request {
    let test = format!("<c:text-match>{nonsense}</c:text-match>");
    let filter = filter_on(Kind::Event, &property_filter("SUMMARY", &test));
    calendar_query(calendar, WITHOUT_DATA, &filter)
}

/// Asks for the entries that have changed since the token was given. An empty one asks for all.
pub fn sync(calendar: &Calendar, token: &str) -> Request {
    let token = escape(token);
    let content =
        format!("<d:sync-token>{token}</d:sync-token><d:sync-level>1</d:sync-level>{WITH_DATA}");
    report(calendar, 0, "d:sync-collection", &content)
}

/// Asks for the entries with those names.
pub fn multiget(calendar: &Calendar, names: &[Name]) -> Request {
    let content = multiget_content(calendar.path(), names);
    report(calendar, 1, "c:calendar-multiget", &content)
}

/// The content of a multiget for those names in the collection at `path`.
pub(super) fn multiget_content(path: &str, names: &[Name]) -> String {
    let path = escape(path);
    let mut content = WITH_DATA.to_owned();
    for name in names {
        content.extend(["<d:href>", &path, &escape(name.encoded()), "</d:href>"]);
    }
    content
}

/// Asks for the name and the ETag of every entry.
pub fn list(calendar: &Calendar, listing: Listing) -> Request {
    match listing {
        Listing::Query => calendar_query(calendar, WITHOUT_DATA, NO_FILTER),
        Listing::Propfind => {
            let properties = "<d:getetag/><d:resourcetype/><d:sync-token/>";
            // Without this header (RFC 8144), each entry's row would say that it has no token.
            calendar
                .prepare(multistatus::propfind(calendar.url(), 1, properties))
                .with_header("Prefer", "return=minimal")
        }
    }
}

/// Asks for the busy time in that span, without the events.
pub fn free_busy(calendar: &Calendar, span: &Span) -> Request {
    report(calendar, 1, "c:free-busy-query", &time_range(span))
}

fn report(calendar: &Calendar, depth: u8, root: &str, content: &str) -> Request {
    let request = multistatus::request(Method::Report, calendar.url(), depth, root, content);
    calendar.prepare(request)
}

fn calendar_query(calendar: &Calendar, properties: &str, filter: &str) -> Request {
    report(
        calendar,
        1,
        "c:calendar-query",
        &[properties, filter].concat(),
    )
}

fn filter_on(kind: Kind, condition: &str) -> String {
    let component = kind.component();
    let inner = format!(r#"<c:comp-filter name="{component}">{condition}</c:comp-filter>"#);
    format!(r#"<c:filter><c:comp-filter name="VCALENDAR">{inner}</c:comp-filter></c:filter>"#)
}

fn property_filter(name: &str, test: &str) -> String {
    format!(r#"<c:prop-filter name="{name}">{test}</c:prop-filter>"#)
}

fn time_range(span: &Span) -> String {
    let (start, end) = (span.start.compact(), span.end.compact());
    format!(r#"<c:time-range start="{start}" end="{end}"/>"#)
}
