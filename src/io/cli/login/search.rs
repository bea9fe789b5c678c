//! From any page of a server to its CalDAV address, without credentials and without leaving its origin.

use crate::dav::origin::has_userinfo;
use crate::dav::quirks::{USUAL_PATHS, WELL_KNOWN};
use crate::dav::{DavError, Failure, is_transient};
use crate::io::Fatal;
use crate::io::http_client::AnonymousClient;
use url::Url;

const MAX_REDIRECTS: usize = 5;
const MAX_FOLDERS: usize = 5;

pub enum Sighting {
    Here(Url),
    /// On another origin, which has not been contacted.
    Elsewhere(Url),
}

pub fn search(visitor: &AnonymousClient, page: &Url) -> Result<Sighting, Fatal> {
    let (mut elsewhere, mut trouble) = (None, None);
    for place in places(page) {
        match follow(visitor, place) {
            Ok(Some(Sighting::Here(url))) => return Ok(Sighting::Here(url)),
            // The well-known URL comes last, and says best where to go.
            Ok(Some(other)) => elsewhere = Some(other),
            Ok(None) => {}
            // Some web servers hang up on a method that a page does not take.
            Err(error @ (DavError::Status(_) | DavError::Transport(Failure::Interrupted))) => {
                trouble = Some(error)
            }
            Err(error) => return Err(not_found(page, &error.message().with_variables())),
        }
    }
    let advice =
        "Look for a \"CalDAV address\" in your calendar's settings or help, and log in with that.";
    elsewhere.ok_or_else(|| {
        not_found(
            page,
            &trouble.map_or(advice.to_owned(), |error| error.message().with_variables()),
        )
    })
}

fn not_found(page: &Url, cause: &str) -> Fatal {
    Fatal(format!(
        "No calendar server was found at {}. {cause}",
        page.origin().ascii_serialization()
    ))
}

/// The page itself, then under each folder above it the places of Radicale, Nextcloud, Baikal and SOGo.
fn places(page: &Url) -> Vec<Url> {
    let segments: Vec<_> = page
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    // Radicale's pages are under /.web, and ask for a login like its calendars.
    let is_of_a_page =
        |segment: &&str| [".web", "index.php"].contains(segment) || segment.ends_with(".html");
    let folders = segments
        .iter()
        .take_while(|segment| !is_of_a_page(segment))
        .count();
    let mut paths = Vec::from_iter((folders == segments.len()).then(|| page.path().to_owned()));
    // A mail domain's web site is not searched.
    for depth in (0..=folders.min(MAX_FOLDERS))
        .rev()
        .filter(|_| page.path() != WELL_KNOWN)
    {
        let folder: String = segments[..depth]
            .iter()
            .flat_map(|segment| [segment, "/"])
            .collect();
        paths.extend(
            [""].iter()
                .chain(&USUAL_PATHS)
                .map(|name| format!("/{folder}{name}")),
        );
    }
    paths.push(WELL_KNOWN.to_owned());
    paths.dedup();
    let at = |path: &String| {
        let mut url = page.clone();
        url.set_path(path);
        url
    };
    paths.iter().map(at).collect()
}

fn follow(visitor: &AnonymousClient, mut url: Url) -> Result<Option<Sighting>, DavError> {
    for _ in 0..MAX_REDIRECTS {
        let reply = visitor.propfind(&url).map_err(DavError::Transport)?;
        let target = reply
            .header("location")
            .and_then(|location| url.join(location).ok());
        let target = target.map(|target| keeping_tls(&url, target));
        match (
            reply.status,
            target.filter(|target| !has_userinfo(target) && target.query().is_none()),
        ) {
            (207, _) => return Ok(Some(Sighting::Here(url))),
            (401, _) if reply.header("www-authenticate").is_some() => {
                return Ok(Some(Sighting::Here(url)));
            }
            (300..=399, Some(target)) if target.origin() == url.origin() => url = target,
            (300..=399, Some(target))
                if target.scheme() == "https" || target.scheme() == url.scheme() =>
            {
                return Ok(Some(Sighting::Elsewhere(target)));
            }
            (status, _) if is_transient(status) => return Err(DavError::Status(status)),
            _ => break,
        }
    }
    Ok(None)
}

/// A server behind a TLS proxy takes itself for plain HTTP, so the path that it names is tried on the origin that was asked.
fn keeping_tls(asked: &Url, target: Url) -> Url {
    if (asked.scheme(), target.scheme()) != ("https", "http") {
        return target;
    }
    let mut url = asked.clone();
    url.set_path(target.path());
    url.set_query(target.query());
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_from_https_to_http_is_followed_on_the_origin_that_was_asked() {
        let asked: Url = "https://example.test:8443/.well-known/caldav"
            .parse()
            .unwrap();
        let follow = |target: &str| keeping_tls(&asked, target.parse().unwrap()).to_string();
        assert_eq!(
            follow("http://app/cloud/dav/"),
            "https://example.test:8443/cloud/dav/"
        );
        assert_eq!(follow("https://other.test/dav/"), "https://other.test/dav/");
    }

    #[test]
    fn a_mail_domain_is_asked_once_and_no_path_leads_to_another_host() {
        let well_known: Url = "https://example.test/.well-known/caldav".parse().unwrap();
        assert_eq!(places(&well_known), [well_known]);
        let odd: Url = "https://example.test//other.test/a".parse().unwrap();
        assert!(
            places(&odd)
                .iter()
                .all(|place| place.origin() == odd.origin())
        );
    }
}
