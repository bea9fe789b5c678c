//! `login`: finds a server, tests an account there, and only then adds it to the settings file.

mod clue;
mod hosts;
mod interview;
mod nextcloud;
mod options;
mod providers;
mod search;

pub use options::LoginOptions;

use super::check::check_account;
use crate::config::keys::{as_keys, variable_of};
use crate::config::{ACCOUNT_NAME_RULE, is_account_name};
use crate::io::settings::{SettingsFile, SettingsStore, config_of, login_of, viewer_zone};
use crate::io::{Fatal, Settings, Variables, terminal};
use interview::Interview;
use std::process::ExitCode;
use toml_edit::Value;
use url::Url;

pub fn login(environment: &Variables, options: &LoginOptions) -> Result<ExitCode, Fatal> {
    if options
        .name
        .as_deref()
        .is_some_and(|name| !is_account_name(name))
    {
        return Err(Fatal(format!(
            "{ACCOUNT_NAME_RULE} Write it like --name work."
        )));
    }
    // A fault in the file must show before anybody types a password.
    let file = SettingsStore::open(environment)?.parse()?;
    config_of(&Variables::default(), &file)?;
    viewer_zone(&environment.over(&file.top_level))?;
    let program = std::env::current_exe().unwrap_or_else(|_| "caldav-mcp".into());

    let Added {
        name,
        replaces,
        store,
    } = add_account(environment, options, &file)
        .map_err(|Fatal(cause)| Fatal(format!("{}\nNothing was saved.", for_a_newcomer(&cause))))?;
    let verb = if replaces { "Replaced" } else { "Saved" };
    terminal::print(&format!(
        "\n{verb} the account {name} in {}.",
        store.path.display()
    ))?;
    terminal::print("The password is in that file, which any program that you run can read.\n")?;
    terminal::print(&hosts::instructions(&program, &store.path))?;
    hosts::warning_about(&program)
        .iter()
        .for_each(|warning| terminal::warn(warning));
    for twin in twins(&store.parse()?, &name) {
        terminal::warn(&format!(
            "Warning: the account {twin} has the same server and user name. If it has the same calendars, each entry \
             now shows twice. To remove it, run: caldav-mcp logout {twin}"
        ));
    }
    if viewer_zone(&environment.over(&store.parse()?.top_level))?.is_none() {
        terminal::warn(
            "Warning: this machine has no local time zone, so times are in UTC. Set timezone in that file.",
        );
    }
    if environment.has_url() {
        terminal::warn(
            "Warning: CALDAV_URL is set, and while it is, the settings file is not read. Unset it.",
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// An account that has been saved.
struct Added {
    name: String,
    /// The file had an account of that name.
    replaces: bool,
    store: SettingsStore,
}

fn add_account(
    environment: &Variables,
    options: &LoginOptions,
    file: &SettingsFile,
) -> Result<Added, Fatal> {
    // `login --name NAME` alone renews an account where it is.
    let renewed = options
        .name
        .as_deref()
        .filter(|_| options.address.is_none())
        .and_then(|name| file.account(name));
    let mut variables = environment
        .over(&file.top_level)
        .shared()
        .over(renewed.unwrap_or_default());
    options
        .switches()
        .for_each(|key| variables.set(&variable_of(key), "true"));
    let interview = Interview { options, variables };
    let variables = &interview.variables;

    let server = interview.find_server(
        options
            .address
            .as_deref()
            .or(variables.filled("CALDAV_URL")),
    )?;
    terminal::print(&format!(
        "Your calendar's server is {}\nYour password goes there and nowhere else.",
        server.url
    ))?;
    let (username, password) =
        interview.credentials(&server, variables.filled("CALDAV_USERNAME"))?;

    let name_in = |file: &SettingsFile| {
        let is_same = |name: &&String| {
            saved_login(file, name) == Some((server.url.clone(), username.clone()))
        };
        let known = options
            .name
            .as_ref()
            .or_else(|| file.accounts.iter().map(|(name, _)| name).find(is_same));
        known
            .cloned()
            .unwrap_or_else(|| unused_name(&server.name(), file))
    };

    let text = |text: &str| Some(Value::from(text));
    let mut values = vec![
        ("url", text(server.url.as_str())),
        ("username", text(&username)),
    ];
    values.extend([
        ("password", text(&password)),
        ("password_file", None),
        ("token", None),
        ("token_file", None),
    ]);
    // What weakens the connection is never inherited from another address. What restricts the account stays.
    for key in ["insecure_tls", "allow_plaintext"] {
        values.push((key, variables.is_on(&variable_of(key)).then(|| true.into())));
    }
    values.extend(options.switches().map(|key| (key, Some(true.into()))));
    let add_to = |store: &mut SettingsStore| {
        store.start_if_new(environment)?;
        let before = store.parse()?;
        let name = name_in(&before);
        store.set_account(&name, &values)?;
        Ok((before.account(&name).is_some(), name))
    };
    let mut draft = SettingsStore::open(environment)?;
    let (_, name) = add_to(&mut draft)?;
    test(environment, &draft.parse()?, &name)?;
    // The name is chosen again, since another login may have taken it while the server was asked.
    let (store, (replaces, name)) = SettingsStore::update(environment, add_to)?;
    if file
        .account(&name)
        .unwrap_or_default()
        .iter()
        .any(|saved| saved.variable.ends_with("_FILE"))
    {
        terminal::warn(
            "Note: the password is now in the settings file. The file that held the secret is no longer read.",
        );
    }
    Ok(Added {
        name,
        replaces,
        store,
    })
}

/// The address and the user name, if the account has both.
fn saved_login(file: &SettingsFile, name: &str) -> Option<(Url, String)> {
    login_of(file, name).and_then(|(url, username)| url.zip(username))
}

/// The other accounts of that user on that server. They are kept, since one host may run several servers.
fn twins<'a>(file: &'a SettingsFile, name: &'a str) -> impl Iterator<Item = &'a String> {
    let who = |name: &str| saved_login(file, name).map(|(url, username)| (url.origin(), username));
    file.accounts
        .iter()
        .map(|(other, _)| other)
        .filter(move |other| *other != name && who(other) == who(name))
}

fn unused_name(stem: &str, file: &SettingsFile) -> String {
    let mut names =
        std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
    names
        .find(|name| file.account(name).is_none())
        .unwrap_or_default()
}

/// As the account of `CALDAV_URL`, so that no message points to a heading that is not in the file yet.
fn test(environment: &Variables, draft: &SettingsFile, name: &str) -> Result<(), Fatal> {
    let is_all_read_only = config_of(&Variables::default(), draft)?.read_only;
    let mut variables = environment
        .over(&draft.top_level)
        .shared()
        .over(draft.account(name).unwrap_or_default());
    // They may name tools that write, which a read-only account lacks when it stands alone.
    ["CALDAV_ALLOW_TOOLS", "CALDAV_DENY_TOOLS"]
        .into_iter()
        .for_each(|filter| variables.set(filter, ""));
    let mut settings = Settings::of(&variables, &SettingsFile::default())?.for_a_person();
    settings.config.read_only |= is_all_read_only;
    terminal::print("")?;
    let report = check_account(&settings, &settings.config.unnamed, for_a_newcomer)?;
    // Some servers ask for a login on every path, so the search could not tell a wrong one.
    match settings
        .config
        .unnamed
        .url
        .filter(|url| report.found_nothing && url.path() != "/")
    {
        Some(url) => Err(Fatal(format!(
            "The account does not work yet. If the address is the cause, log in with {}/ instead.",
            url.origin().ascii_serialization()
        ))),
        None if report.has_failed => Err(Fatal("The account does not work yet.".into())),
        None => Ok(()),
    }
}

/// Somebody who logs in has set no variables.
fn for_a_newcomer(message: &str) -> String {
    let phrases = [
        (
            "CALDAV_USERNAME and CALDAV_PASSWORD, or CALDAV_TOKEN",
            "the user name and the password",
        ),
        ("set CALDAV_INSECURE_TLS=true", "add --insecure-tls"),
        ("set CALDAV_ALLOW_PLAINTEXT=true", "add --allow-plaintext"),
        ("set CALDAV_READ_ONLY=true", "add --read-only"),
        (
            "the port in CALDAV_URL speaks HTTPS",
            "the port speaks HTTPS. If it does not, start the address with http://",
        ),
        ("Set CALDAV_URL to", "Log in with"),
        ("set CALDAV_URL to", "log in with"),
        ("CALDAV_URL uses", "The address uses"),
        ("CALDAV_URL", "the address"),
    ];
    as_keys(
        &phrases
            .iter()
            .fold(message.to_owned(), |text, (variable, plain)| {
                text.replace(variable, plain)
            }),
    )
}
