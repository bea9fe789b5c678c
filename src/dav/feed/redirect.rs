//! Which redirects a feed's server may ask for.
//!
//! That server is a stranger's. It must not be able to have the link sent unencrypted, nor to
//! have this program fetch from a machine that only the user can reach.

use crate::dav::origin::has_userinfo;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use url::{Host, Url};

/// How many redirects are followed in one fetch.
pub const MAX_REDIRECTS: usize = 5;

/// Who can reach an address, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Network {
    ThisMachine,
    Private,
    Public,
}

impl Network {
    /// The network of an address, by IANA's registries of special-purpose addresses (RFC 6890).
    pub fn of(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => Self::of_v4(address),
            IpAddr::V6(address) => Self::of_v6(address),
        }
    }

    fn of_v4(address: Ipv4Addr) -> Self {
        match address.octets() {
            // A connection to 0.0.0.0 reaches this machine.
            [0 | 127, ..] => Self::ThisMachine,
            [10 | 224.., ..]
            | [100, 64..=127, ..]
            | [169, 254, ..]
            | [172, 16..=31, ..]
            | [192, 0, 0, _]
            | [192, 168, ..]
            | [198, 18 | 19, ..] => Self::Private,
            _ => Self::Public,
        }
    }

    fn of_v6(address: Ipv6Addr) -> Self {
        let embedded = |high: u16, low: u16| {
            Self::of_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        };
        match address.segments() {
            // These forms hold an IPv4 address: compatible, mapped, NAT64 and 6to4. The first also
            // covers `::` and `::1`.
            [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
            | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
            | [0x2002, high, low, ..] => embedded(high, low),
            [0x2000..=0x3fff, ..] => Self::Public,
            _ => Self::Private,
        }
    }
}

/// One address on the way to a feed.
pub struct Hop {
    pub url: Url,
    /// What its host's name resolves to. There may be nothing if only a proxy knows the name.
    pub addresses: Vec<IpAddr>,
}

impl Hop {
    /// Whether a redirect from this hop may lead to `next`: not from https to http, and not to a
    /// network that fewer people can reach.
    pub fn may_lead_to(&self, next: &Self) -> bool {
        let keeps_encryption = match next.url.scheme() {
            "https" => true,
            "http" => self.url.scheme() == "http",
            _ => false,
        };
        // A name may have addresses in several networks, and any of them may be the one in use.
        let widest = self.networks().into_iter().max();
        let narrowest = next.networks().into_iter().min();
        keeps_encryption && !has_userinfo(&next.url) && narrowest >= widest
    }

    /// The networks in which its host may be. There is always at least one.
    fn networks(&self) -> Vec<Network> {
        let by_name = match self.url.host() {
            Some(Host::Ipv4(address)) => Network::of_v4(address),
            Some(Host::Ipv6(address)) => Network::of_v6(address),
            _ if !self.addresses.is_empty() => {
                return self.addresses.iter().copied().map(Network::of).collect();
            }
            Some(Host::Domain(name)) => match name.trim_end_matches('.').rsplit_once('.') {
                Some((_, "localhost")) => Network::ThisMachine,
                None | Some((_, "local" | "internal" | "arpa")) => Network::Private,
                Some(_) => Network::Public,
            },
            None => Network::Private,
        };
        vec![by_name]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A hop from a URL and, after spaces, the addresses that its name resolves to.
    fn hop(text: &str) -> Hop {
        let mut words = text.split(' ');
        Hop {
            url: words.next().unwrap().parse().unwrap(),
            addresses: words.map(|word| word.parse().unwrap()).collect(),
        }
    }

    const PUBLIC: &str = "https://feeds.example.test/a.ics 203.0.113.7";

    #[test]
    fn a_public_host_may_point_only_to_public_ones_over_https() {
        for allowed in [
            "https://cdn.example.test/b 198.51.100.1 2001:db8::1",
            "https://172.32.0.1/",
            "https://[64:ff9b::203.0.113.7]/",
            "https://known-to-the-proxy.example.test/",
        ] {
            assert!(hop(PUBLIC).may_lead_to(&hop(allowed)), "{allowed}");
        }
        for refused in [
            "http://feeds.example.test/a.ics 203.0.113.7",
            "ftp://feeds.example.test/ 203.0.113.7",
            "file:///a.ics",
            "https://ada:secret@feeds.example.test/ 203.0.113.7",
            "https://feeds.example.test/ 127.0.0.1",
            "https://cdn.example.test/ 198.51.100.1 192.168.1.1",
            "https://cdn.example.test/ fd00::1",
            "https://localhost/",
            "https://a.localhost./",
            "https://printer/",
            "https://nas.local/",
            "https://127.1/",
            "https://0x7f000001/",
            "https://0.0.0.0/",
            "https://10.0.0.1/",
            "https://100.64.0.1/",
            "https://169.254.0.1/",
            "https://172.31.255.255/",
            "https://224.0.0.1/",
            "https://[::]/",
            "https://[::1]/",
            "https://[fe80::1]/",
            "https://[::ffff:10.0.0.1]/",
            "https://[64:ff9b::10.0.0.1]/",
            "https://[2002:c0a8:101::]/",
        ] {
            assert!(!hop(PUBLIC).may_lead_to(&hop(refused)), "{refused}");
        }
    }

    #[test]
    fn a_host_of_the_users_own_may_point_outwards_and_not_inwards() {
        let (machine, private) = (
            "http://127.0.0.1:8080/",
            "http://nas.example.test/ 10.0.0.2",
        );
        for (from, to, is_allowed) in [
            (machine, "http://localhost:9090/ 127.0.0.1 ::1", true),
            (machine, private, true),
            (private, "http://192.168.0.2/", true),
            (private, PUBLIC, true),
            (private, machine, false),
            ("https://127.0.0.1/", machine, false),
            (
                "http://both.example.test/ 10.0.0.2 203.0.113.7",
                private,
                false,
            ),
            ("http://known-to-the-proxy.example.test/", private, false),
        ] {
            assert_eq!(hop(from).may_lead_to(&hop(to)), is_allowed, "{from} {to}");
        }
    }
}
