//! Finds the link by which an online meeting is joined.

use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::text::Untrusted;
use url::Url;

/// The properties that Google, Teams, Skype for Business, Proton and Twake write in place of
/// CONFERENCE.
const VENDOR_PROPERTIES: [&str; 5] = [
    "X-GOOGLE-CONFERENCE",
    "X-MICROSOFT-SKYPETEAMSMEETINGURL",
    "X-MICROSOFT-ONLINEMEETINGEXTERNALLINK",
    "X-PM-CONFERENCE-URL",
    "X-OPENPAAS-VIDEOCONFERENCE",
];

/// The known meeting services. Each has a domain, which includes its subdomains, and texts of which
/// a meeting's path holds one. The path matters because invitations link to help pages too.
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

/// The sites that only show maps. A link to one of them says where to go, and is not one to join.
const MAP_SITES: [&str; 10] = [
    "g.page",
    "goo.gl",
    "mapquest.com",
    "mapy.com",
    "mapy.cz",
    "openstreetmap.org",
    "osm.org",
    "w3w.co",
    "waze.com",
    "what3words.com",
];

/// The redirectors that mail filters and Google wrap links in. Each has a domain, and the query
/// parameter that holds the link.
const WRAPPERS: [(&str, &str); 5] = [
    ("safelinks.protection.outlook.com", "url"),
    ("safelinks.protection.office365.us", "url"),
    ("google.com", "q"),
    ("linkprotect.cudasvc.com", "a"),
    ("urldefense.proofpoint.com", "u"),
];
/// How many redirectors are taken off one link. A forwarded invitation is wrapped once more by each
/// filter that it passes.
const MAX_WRAPPERS: usize = 4;

/// Finds the link in a property that is meant for it (RFC 7986 §5.11). It prefers a link that is
/// not the moderator's, and then one for video.
pub(super) fn declared(part: &Component) -> Option<Untrusted> {
    let has = |line: &Line, feature| {
        line.parameter("FEATURE")
            .is_some_and(|features| features.to_ascii_uppercase().contains(feature))
    };
    let link =
        |line: &Line| Some(line.text().trim().to_owned()).filter(|text| secure_url(text).is_some());
    let conferences = part.all("CONFERENCE").filter(|line| link(line).is_some());
    let best = conferences.min_by_key(|line| (has(line, "MODERATOR"), !has(line, "VIDEO")));
    let vendors = part
        .lines()
        .filter(|line| VENDOR_PROPERTIES.iter().any(|name| line.is(name)));
    best.into_iter()
        .chain(vendors)
        .find_map(link)
        .map(Untrusted::new)
}

/// Finds the first link to a meeting of a known service in the location, the URL, the description
/// or its HTML. Failing that, it takes a location that is nothing but a link.
pub(super) fn mentioned(part: &Component) -> Option<Untrusted> {
    let lines = part
        .all("LOCATION")
        .take(1)
        .chain(part.all("URL"))
        .chain(part.all("DESCRIPTION"))
        .chain(part.all("X-ALT-DESC"));
    for line in lines.filter(|line| line.value().contains("//")) {
        let is_meeting = |url: Url| {
            is_of_a_service(&url)
                || token_of_nextcloud_talk(&url)
                    .is_some_and(|token| line.is("LOCATION") || looks_random(token))
        };
        for link in links_in(&line.text()).map(without_wrappers) {
            if secure_url(&link).is_some_and(is_meeting) {
                return Some(Untrusted::new(link));
            }
        }
    }
    location_as_link(part)
}

/// Gives the location if it is a link, as it is for a meeting on a server of one's own.
fn location_as_link(part: &Component) -> Option<Untrusted> {
    let location = part.line("LOCATION")?.text().trim().to_owned();
    secure_url(&location)?;
    let link = without_wrappers(location);
    let url = secure_url(&link)?;
    let host = url.domain().unwrap_or_default();
    // The meetings of a known service have been found already. What is left with its name in the
    // host is a help page or an imitation.
    let names_a_service = SERVICES.iter().any(|(domain, _)| host.contains(domain));
    let leads_elsewhere = url.query_pairs().any(|(_, value)| value.contains("://"));
    (!names_a_service && !leads_elsewhere && !is_a_map(&url)).then(|| Untrusted::new(link))
}

/// Whether the link leads to one of the [`MAP_SITES`], or to the maps of a larger site.
fn is_a_map(url: &Url) -> bool {
    let host = url.domain().unwrap_or_default();
    let first_segment = url.path().split('/').nth(1);
    let mut words = host.split('.').chain(first_segment);
    words.any(|word| ["map", "maps"].contains(&word))
        || MAP_SITES
            .iter()
            .any(|site| crate::text::is_within(host, site))
}

/// Finds what may be https links in a text, without the punctuation around them.
fn links_in(text: &str) -> impl Iterator<Item = String> {
    let ends_a_word =
        |letter: char| letter.is_whitespace() || "<>\"'()[]|，。（）".contains(letter);
    text.split(ends_a_word).filter_map(|word| {
        let start = word.find("://")?.checked_sub("https".len())?;
        let link = word
            .get(start..)?
            .trim_end_matches(['.', ',', ';', ':', '!', '?']);
        // Google's descriptions are HTML.
        Some(link.replace("&amp;", "&"))
    })
}

/// Takes the known redirectors off a link.
fn without_wrappers(mut link: String) -> String {
    for _ in 0..MAX_WRAPPERS {
        match wrapped_in(&link) {
            Some(inner) => link = inner,
            None => break,
        }
    }
    link
}

/// The link that a known redirector leads to.
fn wrapped_in(link: &str) -> Option<String> {
    let url = secure_url(link)?;
    let host = url.domain()?;
    // Proofpoint's third format holds the link as it is, between two pairs of underscores.
    if ["urldefense.com", "urldefense.us"].contains(&host) {
        let (_, rest) = link.split_once("/v3/__")?;
        let (inner, _) = rest.rsplit_once("__")?;
        // An asterisk stands for a character that was taken out of the link.
        return (!inner.contains('*')).then(|| inner.to_owned());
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

/// Parses a link as it will be shown, if it is https and leaves no doubt about its host.
fn secure_url(text: &str) -> Option<Url> {
    let shown = Untrusted::new(text).scrubbed();
    let (scheme, rest) = shown.split_at_checked("https://".len())?;
    if !scheme.eq_ignore_ascii_case("https://") {
        return None;
    }
    let authority = rest.split(['/', '?', '#']).next()?;
    let is_doubtful = |letter: char| letter.is_whitespace() || "\\<>\"".contains(letter);
    let is_plain =
        !authority.is_empty() && !authority.contains('@') && !shown.contains(is_doubtful);
    if is_plain {
        Url::parse(&shown).ok()
    } else {
        None
    }
}

/// Whether the link leads to a meeting of one of the [`SERVICES`].
fn is_of_a_service(url: &Url) -> bool {
    let host = url.domain().unwrap_or_default();
    let mut known = SERVICES
        .iter()
        .filter(|(domain, _)| crate::text::is_within(host, domain))
        .flat_map(|(_, marks)| *marks);
    url.path() != "/" && known.any(|mark| url.path().contains(mark))
}

/// The token of a link that ends in `/call/TOKEN`, as those of Nextcloud Talk do. That service runs
/// on anybody's host.
fn token_of_nextcloud_talk(url: &Url) -> Option<&str> {
    let (_, token) = url.path().rsplit_once("/call/")?;
    (token.len() >= 4 && token.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(token)
}

/// Tells a token from a word, as in `/call/papers`. One without a digit must have Talk's usual
/// length.
fn looks_random(token: &str) -> bool {
    const USUAL_LENGTH: usize = 8;
    token.len() == USUAL_LENGTH || token.bytes().any(|byte| byte.is_ascii_digit())
}
