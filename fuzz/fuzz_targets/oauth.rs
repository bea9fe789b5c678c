//! A script of requests to the OAuth issuer: nothing changes without a secret, a code goes only to an allowed address,
//! a page holds no foreign markup, and only tokens of grants that stand are accepted.
//!
//! `!pair`, `!revoke`, `!restart` and `!wait SECONDS` are events around the issuer, and `!show TOKEN` is a request to the
//! MCP endpoint. Any other line is a request: its method, its path with the query, and its body, with tabs between them.
//! `$pairing`, `$code`, `$access` and `$refresh` stand for the latest of each, and `$first` for the first refresh token.
#![no_main]

use caldav_mcp::oauth::{Access, Endpoint, Grants};
use caldav_mcp_fuzz::script::steps;
use caldav_mcp_fuzz::support::HttpReply;
use caldav_mcp_fuzz::support::oauth::{BASE, Site, Tokens};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use url::{Host, Url};

const LISTED_HOSTS: &str = "localhost app.example.test claude.ai claude.com chatgpt.com vscode.dev \
    insiders.vscode.dev www.cursor.com anysphere.cursor-mcp";
const OWN_TAGS: &str = "!doctype html meta title style main p h1 strong ul li small code form label \
    input b div a button footer";

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    // The script may also be the stored file.
    let _ = Grants::decode(script);
    let mut run = Run::default();
    steps(script).for_each(|line| run.step(&String::from_utf8_lossy(line)));
});

#[derive(Default)]
struct Run {
    site: Site,
    /// The latest secrets, by the words that stand for them.
    secrets: BTreeMap<&'static str, String>,
    is_pairing_out: bool,
    /// The access tokens that were given out since all grants were last revoked.
    access_tokens: BTreeSet<String>,
}

impl Run {
    fn step(&mut self, line: &str) {
        let mut line = line.to_owned();
        for (word, secret) in &self.secrets {
            line = line.replace(word, secret);
        }
        match line.split_once(' ').unwrap_or((&line, "")) {
            ("!pair", _) => {
                self.secrets
                    .insert("$pairing", self.site.pair(Access::Read));
                self.is_pairing_out = true;
            }
            ("!revoke", _) => {
                for grant in self.site.grants.clone().live(self.site.now) {
                    self.site.grants.revoke(&grant.id);
                }
                self.access_tokens.clear();
            }
            ("!restart", _) => self.site.restart(BASE, Access::ReadWrite),
            ("!wait", seconds) => {
                let seconds = seconds.parse::<u32>().unwrap_or(1);
                self.site.wait(Duration::from_secs(seconds.into()));
            }
            ("!show", token) => {
                if let Some(access) = self.site.access(token) {
                    assert!(access == Access::Read && self.access_tokens.contains(token));
                }
            }
            _ => self.request(&line),
        }
    }

    fn request(&mut self, line: &str) {
        let mut parts = line.splitn(3, '\t');
        let [method, target, body] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let Some(endpoint) = target.split('?').next().and_then(Endpoint::at) else {
            return;
        };
        let before = self.site.grants.clone();
        let reply = self.site.send(method, target, body);
        check_form(&reply);
        if let Some(location) = reply.header("location") {
            assert!(std::mem::take(&mut self.is_pairing_out));
            self.secrets.insert("$code", code_in(location));
        } else if endpoint == Endpoint::Token && reply.status == 200 {
            let tokens = Tokens::from(&reply).unwrap();
            assert!(self.secrets.contains_key("$code") && tokens.scope == "read");
            self.access_tokens.insert(tokens.access.clone());
            self.secrets
                .entry("$first")
                .or_insert(tokens.refresh.clone());
            self.secrets.insert("$access", tokens.access);
            self.secrets.insert("$refresh", tokens.refresh);
        } else if self.site.grants != before {
            // A secret that is used again revokes its own grant. No other refusal changes anything.
            let count = |grants: &Grants| grants.live(self.site.now).count();
            assert!(endpoint == Endpoint::Token && count(&self.site.grants) + 1 == count(&before));
        }
    }
}

/// Checks that a request has added no header and no tag to its response.
fn check_form(reply: &HttpReply) {
    for (_, value) in &reply.headers {
        assert!(value.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    }
    if reply.header("content-type") == Some("application/json") {
        assert!(reply.last().is_object());
        return;
    }
    for rest in reply.body.split('<').skip(1) {
        let (tag, _) = rest.trim_start_matches('/').split_once('>').unwrap();
        let name = tag.split(' ').next().unwrap();
        assert!(OWN_TAGS.split(' ').any(|own| own == name), "{tag}");
        assert!(name != "a" || tag.matches('"').count() <= 2, "{tag}");
    }
}

/// The authorization code in a redirect, whose host must be an allowed one.
fn code_in(location: &str) -> String {
    let url = Url::parse(location).unwrap();
    let is_allowed = match url.host().unwrap() {
        Host::Domain(name) => LISTED_HOSTS.split(' ').any(|listed| listed == name),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
    };
    assert!(is_allowed, "{location}");
    let mut codes = url.query_pairs().filter(|(name, _)| name == "code");
    let (_, code) = codes.next().unwrap();
    assert!(codes.next().is_none(), "{location}");
    code.into()
}
