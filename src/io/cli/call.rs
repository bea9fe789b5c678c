//! `call` runs one tool, and prints its result as JSON.

use crate::io::blocking::{LocalClient, with_client};
use crate::io::{Fatal, Settings, terminal};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::process::ExitCode;

/// Says how a guarded tool gets the user's yes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    /// The user is asked on the terminal. Without a terminal, nothing is changed.
    Ask,
    /// The user has given it beforehand, with `--yes`.
    Given,
}

/// The arguments of a tool.
pub type Arguments = Map<String, Value>;

/// Parses the arguments as they are given on the command line.
pub fn parse_arguments(text: &str) -> Result<Arguments, String> {
    serde_json::from_str(text).map_err(|error| {
        format!("The arguments are not a JSON object: {error}. Write them like '{{\"limit\": 5}}'.")
    })
}

/// Runs a tool, and prints its result.
pub fn call(
    settings: Settings,
    tool: &str,
    arguments: Arguments,
    consent: Consent,
) -> Result<ExitCode, Fatal> {
    let result: Value = run_tool(settings, tool, arguments.into(), consent)?;
    terminal::print(&format!("{result:#}"))?;
    Ok(ExitCode::SUCCESS)
}

/// Runs a tool that may write, and gives its result in the shape that the caller needs.
pub(super) fn run_tool<T: DeserializeOwned>(
    settings: Settings,
    tool: &str,
    arguments: Value,
    consent: Consent,
) -> Result<T, Fatal> {
    with_client(asking_on_the_terminal(settings), |client| {
        call_with_consent(client, tool, arguments, |question| {
            require_consent(consent, question)
        })
    })
}

/// The settings under which the engine puts its questions to the command.
pub(super) fn asking_on_the_terminal(mut settings: Settings) -> Settings {
    // A confirmation token would be of no use, since it dies with this process.
    settings.config.elicitation = true;
    // Without a terminal the question becomes an error, which a model may be reading.
    settings.config.shows_titles &= terminal::has_person();
    settings
}

/// Calls a tool, and gives any question to `ask`. If that fails, the call fails with its error.
pub(super) fn call_with_consent<T: DeserializeOwned>(
    client: &mut LocalClient,
    tool: &str,
    arguments: Value,
    mut ask: impl FnMut(&str) -> Result<(), Fatal>,
) -> Result<T, Fatal> {
    let mut refusal = None;
    let result = client.call(tool, arguments, |question| {
        refusal = ask(question).err();
        refusal.is_none()
    });
    result.map_err(|error| refusal.unwrap_or(error))
}

/// Gets the user's yes to a question. The error says why there is none.
pub(super) fn require_consent(consent: Consent, question: &str) -> Result<(), Fatal> {
    if consent == Consent::Given {
        Ok(())
    } else if !terminal::has_person() {
        Err(Fatal(format!(
            "{question}\nNothing was changed, because there is no terminal to ask on. To confirm, \
             add --yes."
        )))
    } else if terminal::confirm(question) {
        Ok(())
    } else {
        Err(Fatal::new("Not confirmed. Nothing was changed."))
    }
}
