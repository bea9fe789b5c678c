//! The server of each account, and the names of places on them.

use crate::simulation::account::{ALLOWED, VISIT, account, account_with};
use crate::simulation::entry::{components, content};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use caldav_mcp::sim::{Dav, Profile, Quirk};
use caldav_mcp::{Request, Timestamp};
use std::fmt;
use std::ops::{Index, IndexMut};

pub const SECOND_ACCOUNT: &str = "other";

/// A name in a calendar, under which an entry may be stored.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub account: usize,
    pub calendar: String,
    pub name: String,
}

impl Spot {
    pub fn new(account: usize, calendar: &str, name: &str) -> Self {
        Self {
            account,
            calendar: calendar.to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn is_allowed(&self) -> bool {
        ALLOWED.contains(&self.calendar.as_str())
    }

    pub fn shares_calendar_with(&self, other: &Self) -> bool {
        (self.account, &self.calendar) == (other.account, &other.calendar)
    }
}

impl fmt::Debug for Spot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}:{}/{}",
            self.account, self.calendar, self.name
        )
    }
}

/// The servers, by the index of their account.
pub struct Servers(Vec<Dav>);

impl Servers {
    pub fn new(profiles: &[Profile]) -> Self {
        let mut servers = vec![account(profiles[0].clone())];
        if let Some(second) = profiles.get(1) {
            servers.push(account_with(second.clone(), &[VISIT]));
        }
        Self(servers)
    }

    /// Returns a clone of each server, which it can be restored from.
    pub fn backups(&self) -> Vec<Dav> {
        self.0.clone()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns the index of the account that the request is for.
    pub fn account_of(request: &Request) -> usize {
        usize::from(request.account.name().is_some())
    }

    pub fn set_time(&mut self, now: Timestamp) {
        for dav in &mut self.0 {
            dav.now = now;
        }
    }

    pub fn any_has(&self, quirk: Quirk) -> bool {
        self.0.iter().any(|dav| dav.profile.has(quirk))
    }

    /// Returns every stored entry, with its text.
    pub fn entries(&self) -> impl Iterator<Item = (Spot, &str)> {
        self.0.iter().enumerate().flat_map(|(account, dav)| {
            dav.entries().map(move |(calendar, name, bytes)| {
                (
                    Spot::new(account, calendar, name),
                    str::from_utf8(bytes).unwrap(),
                )
            })
        })
    }

    pub fn text(&self, spot: &Spot) -> Option<&str> {
        self[spot.account].text(&spot.calendar, &spot.name)
    }

    /// Returns the id by which tools know a calendar.
    pub fn calendar_id(&self, account: usize, calendar: &str) -> String {
        let path = self[account].calendar_path(calendar);
        if account == 0 {
            path
        } else {
            format!("{SECOND_ACCOUNT}:{path}")
        }
    }

    /// Returns the same spot in the other account, if the paths of one account end in those of the
    /// other. The two may then be one server, so an entry that is in both counts once.
    pub fn twin_of(&self, spot: &Spot) -> Option<Spot> {
        let [one, other] = &self.0[..] else {
            return None;
        };
        let (one, other) = (one.profile.home, other.profile.home);
        (one.ends_with(other) || other.ends_with(one))
            .then(|| Spot::new(1 - spot.account, &spot.calendar, &spot.name))
    }

    /// Returns the id by which tools know an entry. `tag` is `e1`, `t1` or `j1`.
    pub fn id(&self, tag: &str, spot: &Spot) -> String {
        let without_account = self[spot.account].id(tag, &spot.calendar, &spot.name);
        let calendar =
            BASE64_URL_SAFE_NO_PAD.encode(self.calendar_id(spot.account, &spot.calendar));
        format!(
            "{tag}.{calendar}.{}",
            without_account.rsplit('.').next().unwrap()
        )
    }

    /// Whether two states of a spot say the same, where `None` is an empty spot.
    ///
    /// Their lines must be spelled and ordered alike, unless one of the servers respells what it
    /// stores.
    pub fn are_alike(&self, one: Option<&str>, other: Option<&str>) -> bool {
        let Some((one, other)) = one.zip(other) else {
            return one == other;
        };
        let respelled = |text: &str| {
            let dav = self.0.iter().find(|dav| dav.profile.has(Quirk::Respells))?;
            let text =
                content(&String::from_utf8(dav.as_stored(text.as_bytes())).unwrap()).concat();
            let sorted = |mut lines: Vec<&str>| {
                lines.sort_unstable();
                lines.concat()
            };
            Some(
                components(&text)
                    .into_iter()
                    .map(sorted)
                    .collect::<String>(),
            )
        };
        one == other
            || content(one) == content(other)
            || respelled(one).is_some_and(|one| Some(one) == respelled(other))
    }
}

impl Index<usize> for Servers {
    type Output = Dav;

    fn index(&self, account: usize) -> &Dav {
        &self.0[account]
    }
}

impl IndexMut<usize> for Servers {
    fn index_mut(&mut self, account: usize) -> &mut Dav {
        &mut self.0[account]
    }
}
