//! Random sequences of requests, judged by a ledger that knows only what was sent and received.

use super::{DAY, HOUR, MINUTE, MOMENT};
use crate::calendar::properties::check;
use crate::support::oauth::{BASE, CHALLENGE, Site, Tokens};
use caldav_mcp::Timestamp;
use caldav_mcp::oauth::Access;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::cell::Cell;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    PairingCode,
    Code,
    AccessToken,
    RefreshToken,
}

#[derive(Clone, Debug)]
enum Step {
    Pair(Access),
    /// Sends a secret that has been seen to the place where its kind belongs.
    Use(Kind, Index),
    /// Sends any secret to the place for that kind, with its last character changed or not.
    Misuse(Kind, Index, bool),
    /// Sends an authorization code with a wrong verifier.
    Intercept(Index),
    Revoke(Index),
    Wait(Duration),
    Restart,
}

fn step() -> impl Strategy<Value = Step> {
    use Kind::*;
    let kind = || select(vec![PairingCode, Code, AccessToken, RefreshToken]);
    let waits = vec![MOMENT, MOMENT, MINUTE, 10 * MINUTE, HOUR, 7 * DAY, 90 * DAY];
    prop_oneof![
        4 => select(vec![Access::Read, Access::ReadWrite]).prop_map(Step::Pair),
        20 => (kind(), any::<Index>()).prop_map(|(kind, index)| Step::Use(kind, index)),
        4 => (kind(), any::<(Index, bool)>())
            .prop_map(|(kind, (index, is_forged))| Step::Misuse(kind, index, is_forged)),
        1 => any::<Index>().prop_map(Step::Intercept),
        1 => any::<Index>().prop_map(Step::Revoke),
        2 => select(waits).prop_map(Step::Wait),
        1 => Just(Step::Restart),
    ]
}

/// A secret that was given out.
#[derive(Clone)]
struct Secret {
    kind: Kind,
    text: String,
    /// The position in `Ledger::families` of the pairing code from which it descends.
    family: usize,
    issued: Timestamp,
    first_used: Option<Timestamp>,
}

/// All that descends from one pairing code.
struct Family {
    access: Access,
    grant: Option<String>,
    is_revoked: bool,
    last_used: Timestamp,
}

#[derive(Default)]
struct Ledger {
    site: Site,
    secrets: Vec<Secret>,
    families: Vec<Family>,
    accepted_tokens: u32,
    refused_after_revocation: u32,
}

impl Ledger {
    fn take(&mut self, step: Step) {
        match step {
            Step::Pair(access) => {
                let code = self.site.pair(access);
                self.note(Kind::PairingCode, code, self.families.len());
                self.families.push(Family {
                    access,
                    grant: None,
                    is_revoked: false,
                    last_used: self.site.now,
                });
            }
            Step::Use(kind, index) => {
                if let Some(text) = self.pick(Some(kind), index) {
                    self.send(kind, &text);
                }
            }
            Step::Misuse(kind, index, is_forged) => {
                let mut text = self.pick(None, index).unwrap_or_default();
                if is_forged {
                    let last = text.pop();
                    text.push(if last == Some('Z') { 'Y' } else { 'Z' });
                }
                self.send(kind, &text);
            }
            Step::Intercept(index) => {
                let code = self.pick(Some(Kind::Code), index).unwrap_or_default();
                assert!(
                    self.site
                        .redeem(&code, &[("code_verifier", CHALLENGE)])
                        .is_err()
                );
            }
            Step::Revoke(_) if self.families.is_empty() => {}
            Step::Revoke(index) => {
                let family = index.get_mut(&mut self.families);
                if let Some(id) = &family.grant {
                    self.site.grants.revoke(id);
                    family.is_revoked = true;
                }
            }
            Step::Wait(time) => self.site.wait(time),
            Step::Restart => self.site.restart(BASE, Access::ReadWrite),
        }
    }

    /// One of the three latest secrets, of that kind if one is given.
    fn pick(&self, kind: Option<Kind>, index: Index) -> Option<String> {
        let is_meant = |secret: &&Secret| kind.is_none_or(|kind| secret.kind == kind);
        let latest: Vec<_> = self.secrets.iter().rev().filter(is_meant).take(3).collect();
        (!latest.is_empty()).then(|| index.get(&latest).text.clone())
    }

    fn note(&mut self, kind: Kind, text: String, family: usize) {
        if self.secrets.iter().all(|secret| secret.text != text) {
            self.secrets.push(Secret {
                kind,
                text,
                family,
                issued: self.site.now,
                first_used: None,
            });
        }
    }

    /// Whether a secret must be accepted now. Sending one that is stale revokes its family.
    fn judge(&mut self, secret: &Secret) -> bool {
        let is_latest = secret.family + 1 == self.families.len();
        let (now, family) = (self.site.now, &mut self.families[secret.family]);
        let is_fresh = match (secret.kind, secret.first_used) {
            (Kind::PairingCode, used) => {
                return is_latest && used.is_none() && now < secret.issued + 10 * MINUTE;
            }
            (Kind::AccessToken, _) => now < secret.issued + 7 * DAY,
            (Kind::Code, None) => now < secret.issued + MINUTE,
            (Kind::RefreshToken, None) => true,
            (Kind::RefreshToken, Some(used)) if now < used + HOUR => true,
            (Kind::Code | Kind::RefreshToken, Some(_)) => {
                family.is_revoked = true;
                false
            }
        };
        is_fresh && !family.is_revoked && now < family.last_used + 90 * DAY
    }

    /// Sends a text as a secret of that kind, and checks that it is accepted exactly if it must be.
    fn send(&mut self, kind: Kind, text: &str) {
        let is_it = |secret: &Secret| secret.kind == kind && secret.text == text;
        let position = self.secrets.iter().position(is_it);
        let secret = position.map(|position| self.secrets[position].clone());
        let is_due = secret.as_ref().is_some_and(|secret| self.judge(secret));
        let family = secret.as_ref().map(|secret| secret.family);
        let as_secrets = |tokens: Tokens| {
            vec![
                (Kind::AccessToken, tokens.access),
                (Kind::RefreshToken, tokens.refresh),
            ]
        };
        let given = match kind {
            Kind::PairingCode => self
                .site
                .approve(text, &[])
                .map(|code| vec![(Kind::Code, code)]),
            Kind::Code => self.site.redeem(text, &[]).ok().map(as_secrets),
            Kind::RefreshToken => self.site.refresh(text).ok().map(as_secrets),
            Kind::AccessToken => self.site.show(Some(text)).ok().map(|shown| {
                let family = &self.families[family.unwrap()];
                assert_eq!(
                    (Some(shown.grant), shown.access),
                    (family.grant.clone(), family.access)
                );
                self.accepted_tokens += 1;
                Vec::new()
            }),
        };
        assert_eq!(given.is_some(), is_due, "{kind:?} {text}");
        let (Some(position), Some(family)) = (position, family) else {
            return;
        };
        let Some(given) = given else {
            self.refused_after_revocation += u32::from(self.families[family].is_revoked);
            return;
        };
        let now = self.site.now;
        let is_first_use = self.secrets[position].first_used.is_none();
        self.secrets[position].first_used.get_or_insert(now);
        let state = &mut self.families[family];
        let is_noted = match kind {
            Kind::AccessToken => state.last_used + MINUTE <= now,
            _ => is_first_use,
        };
        if is_noted {
            state.last_used = now;
        }
        if kind == Kind::PairingCode {
            state.grant = self
                .site
                .grants
                .live(now)
                .last()
                .map(|grant| grant.id.clone());
        }
        for (kind, text) in given {
            self.note(kind, text, family);
        }
    }
}

#[test]
fn a_token_is_accepted_exactly_while_it_descends_from_a_pairing_code_and_is_not_revoked() {
    let (accepted, refused) = (Cell::new(0), Cell::new(0));
    check(500, prop::collection::vec(step(), 0..120), |steps| {
        let mut ledger = Ledger::default();
        steps.into_iter().for_each(|step| ledger.take(step));
        accepted.update(|count| count + ledger.accepted_tokens);
        refused.update(|count| count + ledger.refused_after_revocation);
    });
    // The sequences must get far enough to try both sides.
    assert!(
        accepted.get() > 200 && refused.get() > 200,
        "{accepted:?} {refused:?}"
    );
}
