//! `HTTPS_PROXY` and `NO_PROXY`. ureq's own reading also takes other variables, and sends loopback to the proxy.

use crate::dav::origin::is_loopback;
use crate::io::Fatal;
use ureq::{Proxy, ProxyProtocol};
use url::Url;

/// The proxy through which the server at `url` is reached, if any.
pub fn proxy_for(
    url: &Url,
    https_proxy: Option<&str>,
    no_proxy: Option<&str>,
) -> Result<Option<Proxy>, Fatal> {
    let is_exempt =
        no_proxy.is_some_and(|list| list.split(',').any(|entry| exempts(entry.trim(), url)));
    let Some(address) =
        https_proxy.filter(|_| url.scheme() == "https" && !is_loopback(url) && !is_exempt)
    else {
        return Ok(None);
    };
    match Proxy::new(address.trim()) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => Ok(Some(proxy)),
        _ => Err(Fatal(
            "HTTPS_PROXY is not an HTTP proxy. Write it like http://proxy.example.com:3128, or name the server in NO_PROXY."
                .into(),
        )),
    }
}

/// An entry is `*`, an address, or a domain with all its subdomains. It may end in a port.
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
        proxy_for(
            &url.parse().unwrap(),
            Some("proxy.test:3128"),
            Some(no_proxy),
        )
        .unwrap()
        .is_some()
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
