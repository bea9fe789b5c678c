//! Decides which addresses may receive an account's credentials. The engine checks this before it
//! makes a request, and the driver checks it again before it adds them.

use url::{Host, Url};

/// Whether `target` may receive the credentials that were configured for `configured`.
pub fn may_receive_credentials(configured: &Url, target: &Url) -> bool {
    !has_userinfo(target)
        && (configured.origin() == target.origin() || is_icloud_partition(configured, target))
}

/// Whether `target` is one of the numbered hosts, such as `p42-caldav.icloud.com`, on which iCloud
/// keeps the calendars of the accounts at `configured`.
fn is_icloud_partition(configured: &Url, target: &Url) -> bool {
    let default_https = |url: &Url| url.scheme() == "https" && url.port().is_none();
    let (Some(main_host), Some(host)) = (configured.domain(), target.domain()) else {
        return false;
    };
    let number = host
        .strip_suffix(main_host)
        .and_then(|rest| rest.strip_suffix('-')?.strip_prefix('p'));
    default_https(configured)
        && default_https(target)
        && matches!(main_host, "caldav.icloud.com" | "caldav.icloud.com.cn")
        && number.is_some_and(|digits| {
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
        })
}

/// Whether the URL has a user name or a password in it.
pub fn has_userinfo(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Whether the URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_icloud_may_hand_over_to_another_host() {
        let allowed = |from: &str, to: &str| {
            may_receive_credentials(&from.parse().unwrap(), &to.parse().unwrap())
        };
        let icloud = "https://caldav.icloud.com/";
        assert!(allowed(
            icloud,
            "https://p42-caldav.icloud.com:443/1/calendars/"
        ));
        assert!(allowed(
            "https://caldav.icloud.com.cn/",
            "https://p203-caldav.icloud.com.cn/"
        ));
        assert!(allowed(
            "https://dav.example.test/a",
            "https://DAV.example.test:443/b"
        ));
        for foreign in [
            "http://p42-caldav.icloud.com/",
            "https://p42-caldav.icloud.com:8443/",
            "https://p42-caldav.icloud.com.cn/",
            "https://p-caldav.icloud.com/",
            "https://xp42-caldav.icloud.com/",
            "https://p42-caldav.icloud.com.example.test/",
            "https://someone@caldav.icloud.com/",
        ] {
            assert!(!allowed(icloud, foreign), "{foreign}");
        }
        assert!(!allowed(
            "https://caldav.example.test/",
            "https://p1-caldav.example.test/"
        ));
    }
}
