//! Reads the command line, and runs the command that it names.

use super::cli::{self, Consent};
use super::{Environment, Fatal, SECRET_VARIABLES, Settings, terminal};
use crate::setting::Setting;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use std::path::PathBuf;
use std::process::ExitCode;

const SETTINGS_HELP: &str = "\
To start, run `caldav-mcp login`, or look around with `caldav-mcp --demo agenda`.

Settings come from the file that `login` writes, or from environment variables:
  CALDAV_CONFIG    Another settings file
  CALDAV_URL       The server, such as https://dav.example.com/. With it, no file is read
  CALDAV_USERNAME  Your user name
  CALDAV_PASSWORD  Your password, or an app password
  CALDAV_FEEDS     Published .ics links to read, as NAME=LINK NAME=LINK
  CALDAV_TIMEZONE  Your time zone, such as Europe/Berlin (default: this machine's)
The others are in docs/configuration.md.";

/// Lets an AI assistant use your own CalDAV calendar over MCP.
#[derive(Parser)]
#[command(version, after_help = SETTINGS_HELP)]
struct CommandLine {
    /// Use a built-in, in-memory account in place of yours
    #[arg(long, global = true)]
    demo: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Add an account or a feed to the settings file, or renew a password
    Login(cli::LoginOptions),
    /// Remove an account, its saved password or link, and its cache
    Logout {
        /// The account's name, as `check` lists it
        name: String,
    },
    /// Show events and due tasks, day by day
    Agenda(cli::AgendaOptions),
    /// List the tools, or the arguments of one
    Tools {
        /// A tool's name, such as list_events
        name: Option<String>,
    },
    /// Serve MCP on stdin and stdout (the default)
    Serve {
        /// Serve Streamable HTTP at /mcp on this address instead, such as 127.0.0.1:8765.
        /// Needs CALDAV_HTTP_URL for OAuth, or CALDAV_HTTP_TOKEN
        #[arg(long, value_name = "ADDRESS")]
        http: Option<String>,
    },
    /// Make a code with which an assistant can sign in to `serve --http`
    Pair(cli::PairOptions),
    /// List the assistants that have signed in, or revoke one
    Grants {
        #[command(subcommand)]
        action: Option<cli::GrantsAction>,
    },
    /// Run one tool and print its result as JSON
    Call {
        /// The tool's name, such as list_events
        tool: String,
        /// Its arguments, such as '{"from": "2027-01-04", "limit": 5}'
        #[arg(default_value = "{}", value_parser = cli::parse_arguments)]
        json: cli::Arguments,
        /// Confirm a deletion or another guarded change without being asked
        #[arg(long)]
        yes: bool,
    },
    /// Test the settings and each account, and list the calendars
    Check,
    /// Write calendars, or one entry, as .ics files
    Export(cli::ExportOptions),
    /// Put the entries of an .ics file into a calendar
    Import(cli::ImportOptions),
    /// Say what the latest changes were
    History(cli::HistoryOptions),
    /// Reverse a change, by default the latest
    Undo {
        /// The change's id, as `history` lists it
        change_id: Option<String>,
        /// Confirm without being asked
        #[arg(long)]
        yes: bool,
    },
    /// Run a recorded trace again, offline, and compare the outputs
    Replay {
        /// A file from the trace directory
        file: PathBuf,
        /// Also print the calls and requests in order
        #[arg(long)]
        timeline: bool,
    },
    /// Print the script with which a shell completes these commands
    Completions {
        /// The shell that the script is for
        shell: Shell,
    },
}

/// Runs the `caldav-mcp` program. It is public only for `main.rs`, and is no part of the stable API.
///
/// `wipe` is given the names of the variables that hold secrets, once they have been read and
/// before any thread is started.
pub fn run_program(wipe: impl FnOnce(&[&str])) -> ExitCode {
    let environment = Environment::capture();
    wipe(&SECRET_VARIABLES);
    terminal::hide_panic_messages();
    run(CommandLine::parse(), &environment).unwrap_or_else(|error| {
        terminal::warn(&error.to_string());
        ExitCode::FAILURE
    })
}

fn run(arguments: CommandLine, environment: &Environment) -> Result<ExitCode, Fatal> {
    let settings_without = |ignored: &[Setting]| {
        if arguments.demo {
            Settings::for_the_demo(environment, ignored)
        } else {
            Settings::read(environment, ignored)
        }
    };
    let settings = || settings_without(&[]);
    // The lists of tools limit the assistant. The owner can always see and reverse what it did.
    let settings_for_history = || settings_without(&[Setting::AllowTools, Setting::DenyTools]);
    let consent = |yes| if yes { Consent::Given } else { Consent::Ask };
    match arguments.command.unwrap_or(Command::Serve { http: None }) {
        Command::Login(_) | Command::Logout { .. } if arguments.demo => CommandLine::command()
            .error(
                ErrorKind::ArgumentConflict,
                "The demo has no login. Leave out --demo.",
            )
            .exit(),
        Command::Login(options) => cli::login(environment, &options),
        Command::Logout { name } => cli::logout(environment, &name),
        Command::Agenda(options) => cli::agenda(settings()?, &options),
        Command::Tools { name } => cli::tools(settings()?, name.as_deref()),
        Command::Serve { http } => cli::serve(settings()?, http.as_deref()),
        Command::Pair(options) => cli::pair(&settings()?, &options),
        Command::Grants { action } => {
            cli::grants(&Settings::for_grants(environment, arguments.demo)?, action)
        }
        Command::Call { tool, json, yes } => cli::call(settings()?, &tool, json, consent(yes)),
        Command::Check => cli::check(settings()?),
        Command::Export(options) => cli::export(settings()?, &options),
        Command::Import(options) => cli::import(settings()?, &options),
        Command::History(options) => cli::history(settings_for_history()?, &options),
        Command::Undo { change_id, yes } => {
            cli::undo(settings_for_history()?, change_id.as_deref(), consent(yes))
        }
        Command::Replay { file, timeline } => cli::replay(&file, timeline),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn print_completions(shell: Shell) -> Result<ExitCode, Fatal> {
    let (mut command, mut script) = (CommandLine::command(), Vec::new());
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    terminal::print_file(&script)?;
    Ok(ExitCode::SUCCESS)
}
