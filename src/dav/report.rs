//! Reading many entries of one calendar (RFC 4791 §7.8-7.10, RFC 6578).

use super::href::{self, Name};
use super::http::read_date;
use super::multistatus::{self, ETAG, RESOURCE_TYPE, Row, SYNC_TOKEN};
use super::registry::Calendar;
use super::xml::Namespace;
use super::{DavError, Method, Request, Response};
use crate::calendar::Kind;
use crate::calendar::busy::Span;
use quick_xml::escape::escape;

/// GMX fails a report that does not ask for the ETag.
const WITH_DATA: &str = "<d:prop><d:getetag/><c:calendar-data/></d:prop>";
const WITHOUT_DATA: &str = "<d:prop><d:getetag/></d:prop>";
const EVERYTHING: &str = r#"<c:filter><c:comp-filter name="VCALENDAR"/></c:filter>"#;

pub enum Criterion {
    Everything,
    All(Kind),
    EventsIn(Span),
    EventsWith(&'static str),
    /// Entries whose UID contains that text.
    WithUid(Kind, String),
}

fn report(calendar: &Calendar, depth: u8, root: &str, content: &str) -> Request {
    calendar.prepare(multistatus::request(
        Method::Report,
        calendar.url(),
        depth,
        root,
        content,
    ))
}

fn time_range(span: &Span) -> String {
    format!(
        r#"<c:time-range start="{}" end="{}"/>"#,
        span.start.compact(),
        span.end.compact()
    )
}

fn filter_on(kind: Kind, condition: &str) -> String {
    let component = kind.component();
    format!(
        r#"<c:filter><c:comp-filter name="VCALENDAR"><c:comp-filter name="{component}">{condition}</c:comp-filter></c:comp-filter></c:filter>"#
    )
}

pub fn query(calendar: &Calendar, filter: &Criterion) -> Request {
    let filter = match filter {
        Criterion::Everything => EVERYTHING.to_owned(),
        Criterion::All(kind) => filter_on(*kind, ""),
        Criterion::EventsIn(span) => filter_on(Kind::Event, &time_range(span)),
        Criterion::EventsWith(property) => filter_on(
            Kind::Event,
            &format!(r#"<c:prop-filter name="{property}"/>"#),
        ),
        Criterion::WithUid(kind, uid) => {
            let text_match = format!(
                r#"<c:text-match collation="i;octet">{}</c:text-match>"#,
                escape(uid)
            );
            filter_on(
                *kind,
                &format!(r#"<c:prop-filter name="UID">{text_match}</c:prop-filter>"#),
            )
        }
    };
    report(
        calendar,
        1,
        "c:calendar-query",
        &[WITH_DATA, &filter].concat(),
    )
}

/// A search for a title that no event has.
pub fn probe_text_match(calendar: &Calendar, nonsense: uuid::Uuid) -> Request {
    let condition = format!(
        r#"<c:prop-filter name="SUMMARY"><c:text-match>{nonsense}</c:text-match></c:prop-filter>"#
    );
    report(
        calendar,
        1,
        "c:calendar-query",
        &[WITHOUT_DATA, &filter_on(Kind::Event, &condition)].concat(),
    )
}

/// An empty token asks for everything.
pub fn sync(calendar: &Calendar, token: &str) -> Request {
    let content = format!(
        "<d:sync-token>{}</d:sync-token><d:sync-level>1</d:sync-level>{WITH_DATA}",
        escape(token)
    );
    report(calendar, 0, "d:sync-collection", &content)
}

/// On Radicale it takes less than half the time of [`list_etags`].
pub fn query_etags(calendar: &Calendar) -> Request {
    report(
        calendar,
        1,
        "c:calendar-query",
        &[WITHOUT_DATA, EVERYTHING].concat(),
    )
}

pub fn multiget(calendar: &Calendar, names: &[Name]) -> Request {
    let href = |name: &Name| {
        format!(
            "<d:href>{}{}</d:href>",
            escape(calendar.path()),
            escape(name.encoded())
        )
    };
    report(
        calendar,
        1,
        "c:calendar-multiget",
        &(WITH_DATA.to_owned() + &names.iter().map(href).collect::<String>()),
    )
}

pub fn free_busy(calendar: &Calendar, span: &Span) -> Request {
    report(calendar, 1, "c:free-busy-query", &time_range(span))
}

pub fn list_etags(calendar: &Calendar) -> Request {
    calendar.prepare(multistatus::propfind(
        calendar.url(),
        1,
        "<d:getetag/><d:resourcetype/>",
    ))
}

pub fn ask_type(calendar: &Calendar) -> Request {
    calendar.prepare(multistatus::propfind(
        calendar.url(),
        0,
        "<d:resourcetype/>",
    ))
}

pub fn ask_sync_token(calendar: &Calendar) -> Request {
    calendar.prepare(multistatus::propfind(calendar.url(), 0, "<d:sync-token/>"))
}

pub fn read_sync_token(response: &Response) -> Result<Option<String>, DavError> {
    let mut token = None;
    multistatus::read(response, |row| {
        token = token
            .take()
            .or_else(|| row.text(SYNC_TOKEN).map(str::to_owned))
    })?;
    Ok(token)
}

pub fn ask_last_change(calendar: &Calendar) -> Request {
    calendar.prepare(multistatus::propfind(
        calendar.url(),
        0,
        "<d:getlastmodified/>",
    ))
}

/// The second of the last change, if it is so long past that any further change must give another.
pub fn read_last_change(response: &Response) -> Result<Option<i64>, DavError> {
    const SETTLED_SECONDS: i64 = 3;
    let mut changed = None;
    multistatus::read(response, |row| {
        changed = changed.or_else(|| read_date(row.text((Namespace::Dav, "getlastmodified"))?))
    })?;
    let now = response.date();
    Ok(changed.filter(|changed| now.is_some_and(|now| now - changed >= SETTLED_SECONDS)))
}

pub struct Member {
    pub name: Name,
    pub etag: Option<String>,
    pub data: Option<String>,
}

#[derive(Default)]
pub struct Members {
    pub present: Vec<Member>,
    pub gone: Vec<Name>,
    /// Rows for something outside the calendar, which are not used.
    pub strays: usize,
    pub token: Option<String>,
    /// The server has more than it sent (RFC 6578 §3.6).
    pub is_truncated: bool,
}

impl Members {
    pub fn read(calendar: &Calendar, response: &Response) -> Result<Self, DavError> {
        let mut members = Self::default();
        let root = multistatus::read(response, |row| members.add(calendar, row))?;
        members.token = root
            .child(SYNC_TOKEN)
            .map(|token| token.text.trim().to_owned())
            .filter(|token| !token.is_empty());
        Ok(members)
    }

    fn add(&mut self, calendar: &Calendar, row: Row) {
        // Cyrus leaves a question mark in a name unencoded.
        let url = calendar.url().join(&row.href.replace('?', "%3F"));
        let name = url
            .as_ref()
            .ok()
            .and_then(|url| Name::in_collection(calendar.url(), url));
        let is_collection = row
            .found
            .child(RESOURCE_TYPE)
            .is_some_and(|kind| kind.child((Namespace::Dav, "collection")).is_some());
        let is_itself = || {
            url.as_ref()
                .is_ok_and(|url| href::is_same(url, calendar.url()))
        };
        match (name, row.status) {
            (_, Some(507)) => self.is_truncated = true,
            _ if is_collection => {}
            // Stalwart reports what has gone from any calendar of the account.
            (None, Some(404 | 410)) => {}
            // iCloud lists the calendar itself.
            (None, _) => self.strays += usize::from(!is_itself()),
            (Some(name), Some(404 | 410)) => self.gone.push(name),
            (Some(name), _) => {
                // A copy has no spare room. Trimming the original would leave a hole in the heap beside each cached entry.
                let data = row
                    .found
                    .child((Namespace::CalDav, "calendar-data"))
                    .map(|data| data.text.clone());
                let data = data.filter(|data| !data.trim().is_empty());
                self.present.push(Member {
                    name,
                    etag: row.text(ETAG).map(str::to_owned),
                    data,
                });
            }
        }
    }
}
