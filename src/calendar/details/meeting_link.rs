//! The link by which a meeting is joined.

use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::text::Untrusted;
use std::iter::successors;
use url::Url;

/// What Google, Teams, Skype for Business, Proton and Twake write in place of CONFERENCE.
const VENDORS_LINES: [&str; 5] = [
    "X-GOOGLE-CONFERENCE",
    "X-MICROSOFT-SKYPETEAMSMEETINGURL",
    "X-MICROSOFT-ONLINEMEETINGEXTERNALLINK",
    "X-PM-CONFERENCE-URL",
    "X-OPENPAAS-VIDEOCONFERENCE",
];

/// A domain, with its subdomains, and what the path of a meeting holds there. Invitations link to help pages too.
const SERVICES: [(&str, &[&str]); 17] = [
    ("zoom.us", &["/j/", "/my/", "/w/", "/s/", "/wc/"]),
    ("zoom.com", &["/j/", "/my/", "/w/", "/s/", "/wc/"]),
    ("zoomgov.com", &["/j/", "/my/", "/w/", "/s/", "/wc/"]),
    ("meet.google.com", &["-", "/lookup/"]),
    ("teams.microsoft.com", &["/l/meetup-join/", "/meet/"]),
    ("teams.microsoft.us", &["/l/meetup-join/", "/meet/"]),
    ("teams.live.com", &["/meet/"]),
    (
        "webex.com",
        &["/j.php", "/meet/", "/join/", "/joinservice/"],
    ),
    ("gotomeeting.com", &["/join/"]),
    ("meet.goto.com", &["/"]),
    ("gotomeet.me", &["/"]),
    ("meet.jit.si", &["/"]),
    ("8x8.vc", &["/"]),
    ("whereby.com", &["/"]),
    ("facetime.apple.com", &["/join"]),
    ("app.slack.com", &["/huddle/"]),
    ("kmeet.infomaniak.com", &["/"]),
];

/// Redirectors that mail filters and Google wrap links in: a domain, and the query parameter that holds the link.
const WRAPPERS: [(&str, &str); 5] = [
    ("safelinks.protection.outlook.com", "url"),
    ("safelinks.protection.office365.us", "url"),
    ("google.com", "q"),
    ("linkprotect.cudasvc.com", "a"),
    ("urldefense.proofpoint.com", "u"),
];
/// A forwarded invitation is wrapped once more by each filter that it passes.
const MAX_WRAPPERS: usize = 4;

/// The link that a line of its own names (RFC 7986 §5.11), preferably one for video that is not the moderator's.
pub(super) fn declared(part: &Component) -> Option<Untrusted> {
    let has = |line: &Line, feature| {
        line.parameter("FEATURE")
            .is_some_and(|features| features.to_ascii_uppercase().contains(feature))
    };
    let link =
        |line: &Line| Some(line.text().trim().to_owned()).filter(|text| secure(text).is_some());
    let conferences = part.all("CONFERENCE").filter(|line| link(line).is_some());
    let best = conferences.min_by_key(|line| (has(line, "MODERATOR"), !has(line, "VIDEO")));
    let vendors = part
        .lines()
        .filter(|line| VENDORS_LINES.iter().any(|name| line.is(name)));
    best.into_iter()
        .chain(vendors)
        .find_map(link)
        .map(Untrusted::new)
}

/// The first link to a meeting of a known service in the location, else in the description or its HTML.
pub(super) fn mentioned(part: &Component) -> Option<Untrusted> {
    let in_line = |line: &Line| {
        let is_meeting =
            |url: Url| is_of_a_service(&url) || (line.is("LOCATION") && is_of_nextcloud_talk(&url));
        let text = line.text();
        let words = text
            .split(|letter: char| letter.is_whitespace() || "<>\"'()[]|，。（）".contains(letter));
        let links =
            words.filter_map(|word| word.get(word.find("://")?.checked_sub("https".len())?..));
        // Google's descriptions are HTML.
        let links = links.map(|link| {
            link.trim_end_matches(['.', ',', ';', ':', '!', '?'])
                .replace("&amp;", "&")
        });
        links
            .filter_map(|link| {
                successors(Some(link), |link| wrapped_in(link))
                    .take(MAX_WRAPPERS + 1)
                    .last()
            })
            .find(|link| secure(link).is_some_and(is_meeting))
    };
    let lines = part
        .all("LOCATION")
        .take(1)
        .chain(part.all("DESCRIPTION"))
        .chain(part.all("X-ALT-DESC"));
    lines
        .filter(|line| line.value().contains("//"))
        .find_map(in_line)
        .map(Untrusted::new)
}

/// The link that a known redirector leads to.
fn wrapped_in(link: &str) -> Option<String> {
    let url = secure(link)?;
    let host = url.domain()?;
    // Proofpoint's third format holds the link as it is, between two pairs of underscores.
    if ["urldefense.com", "urldefense.us"].contains(&host) {
        return Some(link.split_once("/v3/__")?.1.rsplit_once("__")?.0.to_owned())
            .filter(|link| !link.contains('*'));
    }
    let (domain, parameter) = WRAPPERS
        .iter()
        .find(|(domain, _)| crate::text::is_within(host, domain))?;
    let (_, inner) = url.query_pairs().find(|(name, _)| name == parameter)?;
    if domain.ends_with("proofpoint.com") {
        // Its second format has a hyphen for a percent sign, and an underscore for a slash.
        let encoded = inner.replace('-', "%").replace('_', "/");
        return Some(
            percent_encoding::percent_decode_str(&encoded)
                .decode_utf8()
                .ok()?
                .into_owned(),
        );
    }
    inner.contains("://").then(|| inner.into_owned())
}

/// The link as it will be shown, if that is https and leaves no doubt about its host.
fn secure(text: &str) -> Option<Url> {
    let shown = Untrusted::new(text).scrubbed();
    let authority = shown
        .split_at_checked(8)
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https://"))?
        .1;
    let authority = authority.split(['/', '?', '#']).next()?;
    let is_doubtful = |letter: char| letter.is_whitespace() || "\\<>\"".contains(letter);
    let is_plain =
        !authority.is_empty() && !authority.contains('@') && !shown.contains(is_doubtful);
    is_plain.then(|| Url::parse(&shown).ok())?
}

fn is_of_a_service(url: &Url) -> bool {
    let host = url.domain().unwrap_or_default();
    let mut known = SERVICES
        .iter()
        .filter(|(domain, _)| crate::text::is_within(host, domain))
        .flat_map(|(_, marks)| *marks);
    url.path() != "/" && known.any(|mark| url.path().contains(mark))
}

/// It runs on anybody's host, and puts `…/call/TOKEN` in the location.
fn is_of_nextcloud_talk(url: &Url) -> bool {
    let is_token =
        |token: &str| token.len() >= 4 && token.bytes().all(|byte| byte.is_ascii_alphanumeric());
    url.path()
        .rsplit_once("/call/")
        .is_some_and(|(_, token)| is_token(token))
}
