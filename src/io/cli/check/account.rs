//! The tests of one account: its settings, connection, login and calendars.

use super::report::{Report, Verdict};
use crate::config::{AccountConfig, Config, Login};
use crate::dav::Failure;
use crate::dav::feed::names_a_file;
use crate::dav::origin::is_loopback;
use crate::io::blocking::{LocalClient, with_reader};
use crate::io::cli::results::{Calendar, CalendarList, Page, ServerInfo};
use crate::io::http_client::{Certificates, FeedClient};
use crate::io::{Fatal, Settings, terminal};
use crate::message::{Message, SetTo, message};
use crate::setting::{AccountId, Setting};
use serde_json::json;
use url::Url;

const UNAUTHORIZED: u16 = 401;

/// What the tests of one account found.
pub struct AccountCheck {
    /// The worst verdict among them.
    pub verdict: Verdict,
    /// Whether no calendars were found although the login was not refused, so that the address
    /// may be wrong.
    pub may_have_wrong_address: bool,
    /// What the server has said, if the calendars were found.
    pub found: Option<Discovered>,
}

/// Tests one account without the others, so that it gets its full time and its own diagnosis.
pub fn check_account(settings: &Settings, account: &AccountConfig) -> Result<AccountCheck, Fatal> {
    let mut report = Report::new(&settings.config, Some(&account.id));
    let (mut found, mut may_have_wrong_address) = (None, false);
    with_reader(settings.only(account), |client| {
        if let Some(feed) = settings.feeds.get(&account.id) {
            return report.feed(feed, client);
        }
        let only_reads = settings.config.read_only || account.is_read_only;
        let url = account.url.as_ref();
        let url = url.filter(|_| account.login != Login::Missing);
        if let Some(url) = url {
            let zone = &settings.config.timezone;
            let mode = if only_reads { ", read-only" } else { "" };
            // This may be the link of a feed, which is a secret.
            let url = if names_a_file(url) {
                format!("an .ics file at {}", url.origin().ascii_serialization())
            } else {
                url.to_string()
            };
            let detail = format!("{url}, times in {zone}{mode}");
            report.row(Verdict::Passed, "Configuration", detail)?;
        }
        if let Some(endpoint) = settings.endpoint_of(&account.id) {
            report.encryption(&endpoint.url, endpoint.certificates, "password")?;
        }
        match discover(client) {
            Ok(discovered) => {
                let discovered = found.insert(discovered);
                report.account(discovered, only_reads)?;
                report.subscriptions(&discovered.listing, client)
            }
            Err(Fatal(cause)) if url.is_none() => {
                report.row(Verdict::Failed, "Configuration", cause)
            }
            Err(Fatal(cause)) => {
                may_have_wrong_address = client.last_exchange != Some(Ok(UNAUTHORIZED));
                report.failed_discovery(client.last_exchange, cause)
            }
        }
    })?;
    Ok(AccountCheck {
        verdict: report.worst,
        may_have_wrong_address,
        found,
    })
}

/// Prints a note if neither the server nor the settings give the user's mail address.
pub fn advise_on_address(
    config: &Config,
    account: &AccountId,
    found: &Discovered,
) -> Result<(), Fatal> {
    if !found.info.self_addresses.is_empty() {
        return Ok(());
    }
    let advice = message!(
        "The server does not tell yours. To tell your invitations and replies from other \
         people's, set ",
        Setting::UserEmail,
        "."
    );
    Report::new(config, Some(account)).row(Verdict::Note, "Mail address", advice)
}

/// What an account's server says about it.
pub struct Discovered {
    pub listing: CalendarList,
    pub info: ServerInfo,
}

/// Asks the server of the client's only account about the user and their calendars.
pub fn discover(client: &mut LocalClient) -> Result<Discovered, Fatal> {
    Ok(Discovered {
        listing: client.read("list_calendars", json!({}))?,
        info: client.read("get_server_info", json!({}))?,
    })
}

impl Report<'_> {
    /// Warns if somebody on the way to the server could read the `secret`.
    fn encryption(
        &mut self,
        url: &Url,
        certificates: Certificates,
        secret: &str,
    ) -> Result<(), Fatal> {
        let cause = match (url.scheme(), certificates) {
            ("https", Certificates::Any) => {
                message!(
                    "Certificate checking is off, because of ",
                    Setting::InsecureTls
                )
            }
            ("http", _) if !is_loopback(url) => {
                message!("There is none, as ", Setting::AllowPlaintext, " allows")
            }
            _ => return Ok(()),
        };
        let risk = format!(". Anybody on the path to the server can read the {secret}.");
        self.row(Verdict::Warning, "Encryption", cause.then(risk))
    }

    /// Reports why no calendars were found. The engine's text names the cause and the fix, and the
    /// last reply tells how far it got.
    fn failed_discovery(
        &mut self,
        last_exchange: Option<Result<u16, Failure>>,
        cause: String,
    ) -> Result<(), Fatal> {
        let step = match last_exchange {
            Some(Ok(UNAUTHORIZED)) => "Login",
            Some(Ok(_)) => "Discovery",
            Some(Err(_)) | None => return self.row(Verdict::Failed, "Connection", cause),
        };
        self.row(Verdict::Passed, "Connection", "the server answers")?;
        self.row(Verdict::Failed, step, cause)
    }

    /// Reports on an account whose calendars were found.
    fn account(&mut self, found: &Discovered, only_reads: bool) -> Result<(), Fatal> {
        let Discovered { listing, info } = found;
        self.row(Verdict::Passed, "Connection", "the server answers")?;
        let login = match &info.principal {
            Some(principal) => format!("accepted as {principal}"),
            None => "accepted".to_owned(),
        };
        self.row(Verdict::Passed, "Login", login)?;
        self.row(Verdict::Passed, "Discovery", summary(found))?;
        self.calendars(listing, only_reads)?;
        for path in &info.delegated {
            let advice = message!(
                path.as_str(),
                " is somebody else's, and you are their delegate. To use it, list it beside your \
                 own in ",
                Setting::Calendars,
                "."
            );
            self.row(Verdict::Note, "Delegated", advice)?;
        }
        Ok(())
    }

    /// Fetches the client's only account, which is a feed, and reports what it holds.
    fn feed(&mut self, feed: &FeedClient, client: &mut LocalClient) -> Result<(), Fatal> {
        let detail = format!("a feed, times in {}, read-only", self.config.timezone);
        self.row(Verdict::Passed, "Configuration", detail)?;
        self.encryption(feed.link(), feed.certificates(), "link")?;
        let info: ServerInfo = match client.read("get_server_info", json!({})) {
            Ok(info) => info,
            Err(Fatal(cause)) => return self.row(Verdict::Failed, "Feed", cause),
        };
        let entries = match info.feed_entries.unwrap_or_default() {
            1 => "1 entry".to_owned(),
            count => format!("{count} entries"),
        };
        self.row(Verdict::Passed, "Feed", entries)?;
        let today = json!({"from": "today", "to": "today", "view": "agenda", "limit": 500});
        let today: Page = client.read("list_events", today)?;
        let verdict = match today.incomplete {
            Some(_) => Verdict::Warning,
            None => Verdict::Note,
        };
        for note in today.notes {
            self.row(verdict, "Today", note)?;
        }
        Ok(())
    }

    /// Says how to add each subscription that the server lists, but gives no entries for. Only the
    /// owner's settings may name what is fetched, so the link that the server has is not used.
    fn subscriptions(
        &mut self,
        listing: &CalendarList,
        client: &mut LocalClient,
    ) -> Result<(), Fatal> {
        for Calendar { id, .. } in listing.calendars.iter().filter(|one| one.subscribed) {
            let today = json!({"calendars": [id], "from": "today", "to": "today", "limit": 1});
            let page = client.read::<Page>("list_events", today);
            if !page.is_ok_and(|page| page.incomplete.is_none()) {
                let advice = format!(
                    "The server lists {id}, but gives no entries for it. To read it as a feed, \
                     copy its link from your calendar app, and run: caldav-mcp login LINK"
                );
                self.row(Verdict::Note, "Subscription", advice)?;
            }
        }
        Ok(())
    }

    /// Lists the calendars, and fails if none of them can be used.
    fn calendars(&mut self, listing: &CalendarList, only_reads: bool) -> Result<(), Fatal> {
        for calendar in &listing.calendars {
            terminal::print_lines(&describe(calendar, only_reads))?;
        }
        for note in &listing.notes {
            self.row(Verdict::Warning, "Calendars", note.as_str())?;
        }
        for number in &listing.unmatched {
            let advice = message!(
                Setting::Calendars,
                format!(": correct or remove entry {number}.")
            );
            self.row(Verdict::Failed, "Allow-list", advice)?;
        }
        if self.worst == Verdict::Failed {
            return Ok(());
        }
        if listing.calendars.is_empty() {
            let cause = "The account has no calendar. Create one in your calendar app.";
            self.row(Verdict::Failed, "Calendars", cause)?;
        } else if !only_reads && listing.calendars.iter().all(|calendar| calendar.read_only) {
            let cause = message!(
                "No calendar can be written. Get write access to one, or ",
                SetTo(Setting::ReadOnly, true),
                " to only read."
            );
            self.row(Verdict::Failed, "Calendars", cause)?;
        }
        Ok(())
    }
}

/// Says how many calendars there are, and whether the server sends invitations.
fn summary(Discovered { listing, info }: &Discovered) -> Message {
    let mut summary = match listing.calendars.len() {
        1 => message!("1 calendar"),
        count => message!(format!("{count} calendars")),
    };
    if listing.withheld > 0 {
        let hidden = format!(", {} more not listed in ", listing.withheld);
        summary = message!(summary, hidden, Setting::Calendars);
    }
    summary.then(if info.scheduling {
        "; the server sends invitations"
    } else {
        "; the server does not send invitations"
    })
}

/// The lines about one calendar: what it holds, and why it cannot be written if that matters.
fn describe(calendar: &Calendar, only_reads: bool) -> Vec<String> {
    let name = calendar.name.as_deref().unwrap_or("(no name)");
    let mut line = format!("         {}  {name} ({})", calendar.id, contents(calendar));
    if let Some(owner) = &calendar.owner {
        line += &format!(", of {owner}");
    }
    if !calendar.read_only || only_reads {
        return vec![line];
    }
    let cause = if calendar.subscribed {
        "it is a subscription. Change its entries where it is published."
    } else {
        "the server lets this login only read it. To change it, ask its owner for write access."
    };
    vec![line, format!("           Read-only: {cause}")]
}

/// Says in words which kinds of entry a calendar holds.
fn contents(calendar: &Calendar) -> String {
    let kinds = [
        ("VEVENT", "events"),
        ("VTODO", "tasks"),
        ("VJOURNAL", "journal entries"),
    ];
    let nouns: Vec<_> = kinds
        .into_iter()
        .filter_map(|(component, noun)| calendar.holds(component).then_some(noun))
        .collect();
    if nouns.is_empty() {
        calendar.components.join(", ")
    } else {
        nouns.join(", ")
    }
}
