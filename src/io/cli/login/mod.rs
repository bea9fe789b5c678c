//! `login` finds a server, tests an account there, and only then adds it to the settings file.

mod clue;
mod hosts;
mod interview;
mod nextcloud;
mod options;
mod password;
mod providers;
mod search;

pub use options::LoginOptions;

use super::check::{Verdict, check_account};
use crate::config::{ACCOUNT_NAME_RULE, Channel, Origin, Value, Values, is_account_name};
use crate::io::settings::{Edit, Identity, SettingsFile, SettingsStore, config_of, viewer_zone};
use crate::io::{Environment, Fatal, Settings, terminal};
use crate::setting::Setting;
use clue::Clue;
use interview::Interview;
use password::PasswordLogin;
use std::process::ExitCode;

/// Adds an account to the settings file, or gives one that is there a new login.
pub fn login(environment: &Environment, options: &LoginOptions) -> Result<ExitCode, Fatal> {
    if let Some(name) = &options.name
        && !is_account_name(name)
    {
        return Err(Fatal(format!(
            "{ACCOUNT_NAME_RULE} Write it like --name work."
        )));
    }
    // A fault in the file must show before anybody types a password.
    let file = SettingsStore::open(environment)?.parse()?;
    config_of(&file.top_level, &file.accounts)?;
    viewer_zone(environment, &environment.values()?.or(&file.top_level))?;

    let saved = add_account(environment, options, &file)
        .map_err(|Fatal(cause)| Fatal(format!("{cause}\nNothing was saved.")))?;
    report(environment, &saved)?;
    Ok(ExitCode::SUCCESS)
}

/// An account that has been saved.
struct SavedAccount {
    name: String,
    /// The values that the file had under that name before, if it had any.
    replaced: Option<Values>,
    store: SettingsStore,
}

fn add_account(
    environment: &Environment,
    options: &LoginOptions,
    file: &SettingsFile,
) -> Result<SavedAccount, Fatal> {
    let interview = Interview {
        options,
        values: starting_values(environment, options, file)?,
    };
    let server = interview.find_server()?;
    terminal::print(&format!(
        "Your calendar's server is {}\nYour password goes there and nowhere else.",
        server.url
    ))?;
    let login = interview.credentials(&server)?;
    let identity = Identity {
        url: Some(server.url.clone()),
        username: Some(login.username.clone()),
    };
    let edits = account_edits(&server, &login, &interview.values);
    let add_to = |store: &mut SettingsStore| {
        store.start_if_new(environment)?;
        let before = store.parse()?;
        let name = match options.name.as_deref().or(account_of(&identity, &before)) {
            Some(name) => name.to_owned(),
            None => unused_name(&server.name(), &before),
        };
        store.edit_account(&name, &edits)?;
        Ok((before.account(&name).cloned(), name))
    };

    let mut draft = SettingsStore::open(environment)?;
    let (_, name) = add_to(&mut draft)?;
    test(environment, &draft.parse()?, &name)?;
    // The name is chosen again, since another login may have taken it while the server was asked.
    let (store, (replaced, name)) = SettingsStore::update(environment, add_to)?;
    Ok(SavedAccount {
        name,
        replaced,
        store,
    })
}

/// The settings for all accounts, with advice about them put in the terms of `login`.
fn global_values(environment: &Environment, file: &SettingsFile) -> Result<Values, Fatal> {
    let mut values = environment.values()?.or(&file.top_level).global();
    values.channel = Channel::Login;
    Ok(values)
}

/// The values under which the server is looked for: the proxy, and this account's switches.
fn starting_values(
    environment: &Environment,
    options: &LoginOptions,
    file: &SettingsFile,
) -> Result<Values, Fatal> {
    let mut values = global_values(environment, file)?;
    // `login --name NAME` without an address renews an account where it is.
    if let (Some(name), None) = (&options.name, &options.address)
        && let Some(account) = file.account(name)
    {
        values = values.or(account);
    }
    for switch in options.switches() {
        values.set(switch, Value::Switch(true), Origin::Argument);
    }
    Ok(values)
}

/// The keys that this login writes into its account's section, or removes from it.
fn account_edits(server: &Clue, login: &PasswordLogin, values: &Values) -> Vec<Edit> {
    let mut edits = vec![
        (Setting::Url, Some(server.url.as_str().into())),
        (Setting::Username, Some(login.username.as_str().into())),
        (Setting::Password, Some(login.password.as_str().into())),
        (Setting::PasswordFile, None),
        (Setting::Token, None),
        (Setting::TokenFile, None),
    ];
    // What weakens the connection is never inherited from another address.
    for switch in [Setting::InsecureTls, Setting::AllowPlaintext] {
        edits.push((switch, values.has_opted_into(switch).then(|| true.into())));
    }
    // What restricts the account is never removed.
    if values.switch(Setting::ReadOnly) == Ok(Some(true)) {
        edits.push((Setting::ReadOnly, Some(true.into())));
    }
    edits
}

/// The name of the account that has this address and user name.
fn account_of<'a>(identity: &Identity, file: &'a SettingsFile) -> Option<&'a str> {
    let mut accounts = file.accounts.iter();
    let (name, _) = accounts.find(|(_, values)| Identity::of(values) == *identity)?;
    Some(name)
}

/// The other accounts of the same user on the same server. They are kept, since one host may run
/// several servers.
fn twins<'a>(file: &'a SettingsFile, name: &'a str) -> impl Iterator<Item = &'a str> {
    let who = |name: &str| {
        let Identity { url, username } = Identity::of(file.account(name)?);
        Some((url?.origin(), username?))
    };
    file.account_names()
        .filter(move |&other| other != name && who(other) == who(name))
}

/// `stem`, or else `stem-2`, `stem-3` and so on: the first that no account of the file has.
fn unused_name(stem: &str, file: &SettingsFile) -> String {
    let (mut name, mut number) = (stem.to_owned(), 1);
    while file.account(&name).is_some() {
        number += 1;
        name = format!("{stem}-{number}");
    }
    name
}

/// Tests the account with that name in a draft of the file, and prints the rows that `check` does.
///
/// The engine gets it as an account without a name, so that no advice points to a heading that is
/// not in the file yet.
fn test(environment: &Environment, draft: &SettingsFile, name: &str) -> Result<(), Fatal> {
    let is_all_read_only = config_of(&draft.top_level, &draft.accounts)?.read_only;
    let account = draft.account(name).cloned().unwrap_or_default();
    let mut values = global_values(environment, draft)?.or(&account);
    // The filters may name tools that write, which a read-only account lacks when it stands alone.
    values.remove(Setting::AllowTools);
    values.remove(Setting::DenyTools);
    // This list may name the other accounts.
    values.remove(Setting::NotBusy);
    let mut settings = Settings::from_values(environment, &values, &[])?.for_a_person();
    settings.config.read_only |= is_all_read_only;

    terminal::print("")?;
    let check = check_account(&settings, &settings.config.unnamed)?;
    if check.verdict != Verdict::Failed {
        return Ok(());
    }
    let mut failure = "The account does not work yet.".to_owned();
    // Some servers ask for a login on every path, so the search could not tell a wrong path.
    if let Some(url) = &settings.config.unnamed.url
        && check.may_have_wrong_address
        && url.path() != "/"
    {
        let root = url.origin().ascii_serialization();
        failure += &format!(" If the address is the cause, log in with {root}/ instead.");
    }
    Err(Fatal(failure))
}

/// Says what was saved and how to connect a host, and warns of what may still be in the way.
fn report(environment: &Environment, saved: &SavedAccount) -> Result<(), Fatal> {
    let SavedAccount {
        name,
        replaced,
        store,
    } = saved;
    let had_secret_file = replaced.as_ref().is_some_and(|values| {
        values.is_set(Setting::PasswordFile) || values.is_set(Setting::TokenFile)
    });
    if had_secret_file {
        terminal::warn(
            "Note: the password is now in the settings file. The file that held the secret is no \
             longer read.",
        );
    }
    let verb = match replaced {
        Some(_) => "Replaced",
        None => "Saved",
    };
    let path = store.path.display();
    terminal::print(&format!("\n{verb} the account {name} in {path}."))?;
    terminal::print("The password is in that file, which any program that you run can read.\n")?;

    let program = std::env::current_exe().unwrap_or_else(|_| "caldav-mcp".into());
    terminal::print(&hosts::instructions(&program, &store.path))?;
    if let Some(warning) = hosts::warning_about(&program) {
        terminal::warn(&warning);
    }
    let (variables, file) = (environment.values()?, store.parse()?);
    for twin in twins(&file, name) {
        terminal::warn(&format!(
            "Warning: the account {twin} has the same server and user name. If it has the same \
             calendars, each entry now shows twice. To remove it, run: caldav-mcp logout {twin}"
        ));
    }
    if viewer_zone(environment, &variables.or(&file.top_level))?.is_none() {
        terminal::warn(
            "Warning: this machine has no local time zone, so times are in UTC. Set timezone in \
             that file.",
        );
    }
    if variables.is_set(Setting::Url) {
        terminal::warn(
            "Warning: CALDAV_URL is set, and while it is, the settings file is not read. Unset it.",
        );
    }
    Ok(())
}
