//! `login` finds a server or a feed, tests the account, and only then adds it to the settings file.

mod clue;
mod duplicates;
mod feed;
mod hosts;
mod interview;
mod names;
mod new_login;
mod nextcloud;
mod options;
mod password;
mod preferences;
mod providers;
mod search;

pub use options::LoginOptions;

use super::check::{Discovered, Verdict, advise_on_address, check_account};
use crate::config::{Origin, Value, Values};
use crate::io::settings::{
    Edit, Identity, SettingsFile, SettingsStore, config_of, secret_files, values_for_a_login,
    viewer_zone,
};
use crate::io::{Environment, Fatal, Settings, terminal};
use crate::setting::Setting;
use clue::Clue;
use interview::Interview;
use new_login::{NewLogin, SavedAccount, connection_edits};
use password::PasswordLogin;
use preferences::Preferences;
use std::process::ExitCode;

/// Adds an account to the settings file, or gives one that is there a new login.
pub fn login(environment: &Environment, options: &LoginOptions) -> Result<ExitCode, Fatal> {
    // A fault in the file must show before anybody types a password.
    let file = SettingsStore::open(environment)?.parse()?;
    config_of(&file.top_level, &file.accounts)?;
    viewer_zone(environment, &environment.values()?.or(&file.top_level))?;

    let saved = add_account(environment, options, &file)
        .map_err(|Fatal(cause)| Fatal(format!("{cause}\nNothing was saved.")))?;
    report(environment, &saved)?;
    Ok(ExitCode::SUCCESS)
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
    let address = interview.address()?;
    if let Some(link) = feed::recognise(&address, &interview)? {
        return feed::add(environment, &interview, file, &link);
    }
    let server = interview.find_server(&address)?;
    terminal::print(&format!(
        "Your calendar's server is {}\nYour password goes there and nowhere else.",
        server.url
    ))?;
    let credentials = interview.credentials(&server)?;
    let username = &credentials.username;
    let mut login = NewLogin {
        identity: Identity {
            url: Some(server.url.clone()),
            username: Some(username.clone()),
        },
        edits: account_edits(&server, &credentials, &interview.values),
        given_name: options.name.as_deref(),
        new_name: names::proposal(server.name(), username, file),
    };

    let mut draft = SettingsStore::open(environment)?;
    let name = login.add_to(&mut draft, environment)?;
    let draft = draft.parse()?;
    let settings = Settings::of_one_account(environment, &draft, &name)?;
    let found = test(&settings)?;

    let (mut warnings, mut preferences) = (Vec::new(), None);
    if !login.renews(&name, file) {
        warnings = duplicates::refuse_other_addresses(
            environment,
            &draft,
            &name,
            &login.identity,
            &found,
        )?;
        if interview.can_ask() {
            if login.given_name.is_none() {
                login.new_name = preferences::ask_for_name(&name, file)?;
            }
            let address = server.mail_address.as_ref().unwrap_or(username);
            preferences = Some(Preferences::ask(&found, &draft, &name, address)?);
        }
    }

    if preferences.is_none() {
        advise_on_address(&settings.config, &settings.config.unnamed.id, &found)?;
    }

    // The name is chosen again, since another login may have taken it in the meantime.
    let (store, (name, replaced)) = SettingsStore::update(environment, |store| {
        let before = store.parse()?;
        let name = login.add_to(store, environment)?;
        if let Some(preferences) = &preferences {
            preferences.save(store, &name)?;
        }
        let replaced = before.account(&name).cloned();
        Ok((name, replaced))
    })?;
    Ok(SavedAccount {
        name,
        secret: "password",
        replaced,
        store,
        warnings,
    })
}

/// The values under which the server is looked for: the proxy, and this account's switches.
fn starting_values(
    environment: &Environment,
    options: &LoginOptions,
    file: &SettingsFile,
) -> Result<Values, Fatal> {
    let mut values = values_for_a_login(environment, file)?;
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
        (Setting::Feed, None),
        (Setting::FeedFile, None),
    ];
    edits.extend(connection_edits(values));
    // What restricts the account is never removed.
    if values.switch(Setting::ReadOnly) == Ok(Some(true)) {
        edits.push((Setting::ReadOnly, Some(true.into())));
    }
    edits
}

/// Tests the only account of these settings, and prints the rows that `check` does.
fn test(settings: &Settings) -> Result<Discovered, Fatal> {
    terminal::print("")?;
    let check = check_account(settings, &settings.config.unnamed)?;
    if let Some(found) = check.found
        && check.verdict != Verdict::Failed
    {
        return Ok(found);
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
        secret,
        replaced,
        store,
        warnings,
    } = saved;
    let had_secret_file = replaced
        .as_ref()
        .is_some_and(|values| secret_files(values).next().is_some());
    if had_secret_file {
        terminal::warn(&format!(
            "Note: the {secret} is now in the settings file. The file that held the secret is no \
             longer read."
        ));
    }
    let verb = match replaced {
        Some(_) => "Replaced",
        None => "Saved",
    };
    let path = store.path.display();
    terminal::print(&format!("\n{verb} the account {name} in {path}."))?;
    terminal::print(&format!(
        "The {secret} is in that file, which any program that you run can read.\n"
    ))?;

    let program = std::env::current_exe().unwrap_or_else(|_| "caldav-mcp".into());
    terminal::print(&hosts::instructions(&program, &store.path))?;
    if let Some(warning) = hosts::warning_about(&program) {
        terminal::warn(&warning);
    }
    let (variables, file) = (environment.values()?, store.parse()?);
    for warning in warnings {
        terminal::warn(warning);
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
