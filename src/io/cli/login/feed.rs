//! `login` with the link of a feed, which needs no password.

use super::interview::Interview;
use super::new_login::{NewLogin, SavedAccount, connection_edits};
use super::{clue, names, preferences};
use crate::calendar::split::looks_like_calendar;
use crate::config::{OF_A_CALDAV_ACCOUNT, Values, feed_link};
use crate::dav::feed::{self, parse_link};
use crate::io::cli::check::{Verdict, check_account};
use crate::io::http_client::FeedClient;
use crate::io::settings::{Edit, Identity, SettingsFile, SettingsStore, list_edit};
use crate::io::{Environment, Fatal, Settings, terminal};
use crate::message::message;
use crate::setting::Setting;
use url::Url;

/// The link that was typed, if it is that of a feed and not the address of a CalDAV server.
pub fn recognise(typed: &str, interview: &Interview) -> Result<Option<Url>, Fatal> {
    let with_scheme = || parse_link(&format!("https://{}", typed.trim()));
    let Some(link) = parse_link(typed).or_else(|| with_scheme().filter(|_| !typed.contains("://")))
    else {
        return Ok(None);
    };
    let values = &interview.values;
    let usable = feed_link(link.as_str(), values).map_err(|fault| {
        let naming = values.naming();
        Fatal(message!["The link ", fault].render(|setting, _| naming.name_of(setting)))
    });
    let options = interview.options;
    let offers_a_login =
        options.username.is_some() || options.password_stdin || values.is_set(Setting::Url);
    let is_only_a_host = link.path() == "/" && link.query().is_none();
    let is_a_file = feed::names_a_file(&link);
    let scheme = typed
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    let is_feed = if scheme.is_some_and(|scheme| scheme.contains("webcal")) {
        true
    } else if offers_a_login || is_only_a_host {
        false
    } else {
        is_a_file || (usable.is_ok() && is_served_as_a_feed(&link, interview)?)
    };
    is_feed.then_some(usable).transpose()
}

/// Whether the server gives a calendar at the link, and does not speak CalDAV there.
fn is_served_as_a_feed(link: &Url, interview: &Interview) -> Result<bool, Fatal> {
    let values = &interview.values;
    let client = FeedClient::new(link.clone(), values).map_err(Fatal::within(values))?;
    let reply = client.fetch(&feed::get(link, None));
    if !reply.is_ok_and(|reply| looks_like_calendar(&reply.body)) {
        return Ok(false);
    }
    // A CalDAV server that wants no login may also give a whole calendar at its address.
    let is_caldav = link.query().is_none()
        && interview
            .client_for(link)?
            .propfind(link)
            .is_ok_and(|reply| reply.status == 207);
    Ok(!is_caldav)
}

/// Tests a feed, and saves it if it works.
pub fn add(
    environment: &Environment,
    interview: &Interview,
    file: &SettingsFile,
    link: &Url,
) -> Result<SavedAccount, Fatal> {
    terminal::print(
        "That is the link of a feed: a calendar that can only be read, with no password.",
    )?;
    let given_name = interview.options.name.as_deref();
    if let Some(name) = given_name
        && file.account(name).is_some_and(|it| it.is_set(Setting::Url))
    {
        return Err(Fatal(format!(
            "The account {name} is on a CalDAV server. Give the feed another name, or first run: \
             caldav-mcp logout {name}"
        )));
    }
    let mut login = NewLogin {
        identity: Identity {
            url: Some(link.clone()),
            username: None,
        },
        edits: account_edits(link, &interview.values),
        given_name,
        new_name: names::proposal(Some(place_of(link)), "", file),
    };

    let mut draft = SettingsStore::open(environment)?;
    let name = login.add_to(&mut draft, environment)?;
    test(&Settings::of_one_feed(environment, &draft.parse()?, &name)?)?;

    let mut is_own_time = true;
    if file.account(&name).is_none() && interview.can_ask() {
        if given_name.is_none() {
            login.new_name = preferences::ask_for_name(&name, file)?;
        }
        is_own_time = preferences::ask_if_own_time()?;
    }
    // The name is chosen again, since another login may have taken it in the meantime.
    let (store, (name, replaced)) = SettingsStore::update(environment, |store| {
        let before = store.parse()?;
        let name = login.add_to(store, environment)?;
        if !is_own_time {
            let mut not_busy = before.top_level.items(Setting::NotBusy);
            not_busy.push(&name);
            store.edit_top_level(&[list_edit(Setting::NotBusy, &not_busy)])?;
        }
        let replaced = before.account(&name).cloned();
        Ok((name, replaced))
    })?;
    Ok(SavedAccount {
        name,
        secret: "link",
        replaced,
        store,
        warnings: Vec::new(),
    })
}

/// The word from which a name for the feed is made.
fn place_of(link: &Url) -> &str {
    match link.domain() {
        Some(domain) if domain.starts_with("outlook.") => "outlook",
        _ => clue::main_word(link).unwrap_or("feed"),
    }
}

/// The keys that a feed's login writes into its section, or removes from it.
fn account_edits(link: &Url, values: &Values) -> Vec<Edit> {
    let mut edits = vec![
        (Setting::Feed, Some(link.as_str().into())),
        (Setting::FeedFile, None),
    ];
    edits.extend(OF_A_CALDAV_ACCOUNT.map(|setting| (setting, None)));
    edits.extend(connection_edits(values));
    edits
}

/// Tests the only feed of these settings, and prints the rows that `check` does.
fn test(settings: &Settings) -> Result<(), Fatal> {
    terminal::print("")?;
    for feed in &settings.config.named {
        if check_account(settings, feed)?.verdict == Verdict::Failed {
            return Err(Fatal::new("The feed does not work yet."));
        }
    }
    Ok(())
}
