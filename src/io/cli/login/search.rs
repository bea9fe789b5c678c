//! Finds the CalDAV address from any page of a server, without credentials and without leaving
//! that page's origin.

use crate::dav::origin::has_userinfo;
use crate::dav::quirks::{USUAL_PATHS, WELL_KNOWN, folders_above};
use crate::dav::{DavError, Failure, Response, is_transient};
use crate::io::http_client::AnonymousClient;
use url::Url;

const MAX_REDIRECTS: usize = 5;
/// How many folders deep in a page's path the search begins at most.
const MAX_FOLDERS: usize = 5;

/// Where a CalDAV server seems to be.
pub enum Sighting {
    /// At this address, which answers like one or asks for a login.
    Here(Url),
    /// On another origin, to which a redirect points and which has not been contacted.
    Elsewhere(Url),
}

/// Tries the likely places around `page`. It gives `None` if all answer, but none like a server.
pub fn search(client: &AnonymousClient, page: &Url) -> Result<Option<Sighting>, DavError> {
    let mut elsewhere = None;
    let mut trouble = None;
    for place in places(page) {
        match follow(client, place) {
            Ok(Some(Sighting::Here(url))) => return Ok(Some(Sighting::Here(url))),
            // The last redirect wins, since it is that of the well-known URL if that has one.
            Ok(Some(other)) => elsewhere = Some(other),
            Ok(None) => {}
            // Some web servers hang up on a method that a page does not take.
            Err(error @ (DavError::Status(_) | DavError::Transport(Failure::Interrupted))) => {
                trouble = Some(error);
            }
            Err(error) => return Err(error),
        }
    }
    match (elsewhere, trouble) {
        (None, Some(error)) => Err(error),
        (elsewhere, _) => Ok(elsewhere),
    }
}

/// The addresses to try: the page itself, each folder above it with the usual paths under that,
/// and at last the well-known URL.
fn places(page: &Url) -> Vec<Url> {
    // Radicale's pages are under /.web, and ask for a login like its calendars.
    let is_of_a_page =
        |segment: &str| [".web", "index.php"].contains(&segment) || segment.ends_with(".html");
    let mut paths = Vec::new();
    if !page.path().split('/').any(is_of_a_page) {
        paths.push(page.path().to_owned());
    }
    // A mail address leads to the well-known URL, and its domain's web site is not searched.
    if page.path() != WELL_KNOWN {
        for folder in folders_above(page, MAX_FOLDERS, is_of_a_page) {
            paths.push(folder.clone());
            paths.extend(USUAL_PATHS.map(|name| format!("{folder}{name}")));
        }
    }
    paths.push(WELL_KNOWN.to_owned());
    paths.dedup();
    let with_path = |path: String| {
        let mut url = page.clone();
        url.set_path(&path);
        url
    };
    paths.into_iter().map(with_path).collect()
}

/// Asks at one address, and follows the redirects that stay on its origin.
fn follow(client: &AnonymousClient, mut url: Url) -> Result<Option<Sighting>, DavError> {
    for _ in 0..MAX_REDIRECTS {
        let reply = client.propfind(&url).map_err(DavError::Transport)?;
        let asks_for_login = reply.status == 401 && reply.header("www-authenticate").is_some();
        if reply.status == 207 || asks_for_login {
            return Ok(Some(Sighting::Here(url)));
        }
        if is_transient(reply.status) {
            return Err(DavError::Status(reply.status));
        }
        match redirect_target(&url, &reply) {
            Some(target) if target.origin() == url.origin() => url = target,
            Some(target) if target.scheme() == "https" || target.scheme() == url.scheme() => {
                return Ok(Some(Sighting::Elsewhere(target)));
            }
            _ => break,
        }
    }
    Ok(None)
}

/// Where a reply redirects to, if that could be a CalDAV address.
fn redirect_target(asked: &Url, reply: &Response) -> Option<Url> {
    let target = keeping_tls(asked, asked.join(reply.header("location")?).ok()?);
    let is_redirect = (300..400).contains(&reply.status);
    (is_redirect && !has_userinfo(&target) && target.query().is_none()).then_some(target)
}

/// Turns a redirect from https to http into one to the same path on the origin that was asked.
/// A server behind a TLS proxy sends such redirects, since it takes itself for plain HTTP.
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
