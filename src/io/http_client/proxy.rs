//! Chooses the proxy by `HTTPS_PROXY` and `NO_PROXY`.
//!
//! ureq could read them itself, but it also obeys other variables and sends loopback to the proxy.

use crate::config::{ConfigError, Values};
use crate::dav::origin::is_loopback;
use crate::message::message;
use crate::setting::Setting;
use ureq::{Proxy, ProxyProtocol};
use url::Url;

/// The proxy through which an account with these values reaches the server at `url`, if any.
pub fn proxy_for(url: &Url, values: &Values) -> Result<Option<Proxy>, ConfigError> {
    let exemptions = values.items(Setting::NoProxy);
    let is_direct = url.scheme() != "https"
        || is_loopback(url)
        || exemptions.iter().any(|entry| exempts(entry, url));
    let proxy = match values.text(Setting::HttpsProxy) {
        Some(address) if !is_direct => Proxy::new(address.trim()).ok(),
        _ => return Ok(None),
    };
    let way_around = message!("or name the server in ", Setting::NoProxy, ".");
    match proxy.as_ref().map(Proxy::protocol) {
        // ureq applies one TLS setting to both hops.
        Some(ProxyProtocol::Https) if values.has_opted_into(Setting::InsecureTls) => {
            let fault = message!(
                "would also accept any certificate from the https:// proxy in ",
                Setting::HttpsProxy,
                ". Trust the server's certificate instead, ",
                way_around
            );
            Err(ConfigError::about(Setting::InsecureTls, fault))
        }
        Some(ProxyProtocol::Http | ProxyProtocol::Https) => Ok(proxy),
        _ => {
            let fault = "is not an HTTP proxy. Write it like http://proxy.example.com:3128, ";
            Err(ConfigError::about(
                Setting::HttpsProxy,
                message!(fault, way_around),
            ))
        }
    }
}

/// Whether an entry of `NO_PROXY` covers `url`. An entry is `*`, an address, or a domain with all
/// its subdomains, and may end in a port.
fn exempts(entry: &str, url: &Url) -> bool {
    let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) else {
        return false;
    };
    let name = entry.trim_start_matches(['*', '.']).to_ascii_lowercase();
    let name = name.strip_suffix(&format!(":{port}")).unwrap_or(&name);
    let is_parent = url
        .domain()
        .is_some_and(|domain| !name.is_empty() && domain.ends_with(&format!(".{name}")));
    entry == "*" || is_parent || name.trim_matches(['[', ']']) == host.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_proxied(url: &str, no_proxy: &str) -> bool {
        let values = Values::from_variables(|name| match name {
            "HTTPS_PROXY" => Some("proxy.test:3128".into()),
            "no_proxy" => Some(no_proxy.into()),
            _ => None,
        });
        proxy_for(&url.parse().unwrap(), &values).unwrap().is_some()
    }

    #[test]
    fn only_https_beyond_loopback_is_proxied() {
        assert!(is_proxied("https://dav.example.test/", ""));
        for direct in [
            "https://localhost/",
            "https://127.0.0.2/",
            "https://[::1]/",
            "http://dav.example.test/",
        ] {
            assert!(!is_proxied(direct, ""), "{direct}");
        }
    }

    #[test]
    fn no_proxy_names_whole_labels() {
        for list in [
            "*",
            "a.test, Example.test",
            ".example.test",
            "*.example.test",
            "dav.example.test:443",
        ] {
            assert!(!is_proxied("https://dav.example.test/", list), "{list}");
        }
        for list in [",", "ample.test", "dav.example", "dav.example.test:8443"] {
            assert!(is_proxied("https://dav.example.test/", list), "{list}");
        }
        assert!(
            !is_proxied("https://[2001:db8::1]/", "2001:db8::1")
                && is_proxied("https://192.0.2.1/", "2.1")
        );
    }
}
