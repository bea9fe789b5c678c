//! `pair` lets an assistant sign in over OAuth, and `grants` lists and revokes those that have.

use crate::calendar::zone::Zone;
use crate::io::grant_store::GrantStore;
use crate::io::http_server::public_url;
use crate::io::system_clock::wall_clock;
use crate::io::terminal::{self, Columns, Row, Styled};
use crate::io::{Fatal, Settings, random_bytes};
use crate::machine::Timestamp;
use crate::oauth::{Access, Grant};
use crate::setting::Setting;
use anstyle::Style;
use std::process::ExitCode;

/// What `pair` is told on the command line.
#[derive(clap::Args)]
pub struct PairOptions {
    /// Let the assistant read, but change nothing
    #[arg(long)]
    read_only: bool,
}

/// What `grants` can do beside listing them.
#[derive(clap::Subcommand)]
pub enum GrantsAction {
    /// Take an assistant's access away, also on a running server
    Revoke {
        /// The grant's id, as `grants` lists it
        id: String,
    },
}

/// Makes a pairing code, and says how to use it.
pub fn pair(settings: &Settings, options: &PairOptions) -> Result<ExitCode, Fatal> {
    let config = &settings.config;
    let Some(url) = public_url(&settings.global)? else {
        return Err(Fatal(format!(
            "{} is not set, so nobody can sign in. Set it to the server's public address, such as \
             https://calendar.example.com, both for `serve --http` and for this command.",
            config.name_of(Setting::HttpUrl, None)
        )));
    };
    let (access, meaning) = if options.read_only {
        (Access::Read, "It gives access to read only.".to_owned())
    } else if config.read_only {
        let setting = config.name_of(Setting::ReadOnly, None);
        let text = format!("It gives access to read only, because {setting} is on.");
        (Access::Read, text)
    } else if !config.history {
        let text = format!(
            "It gives access to read only, because history is off. An assistant that shows no \
             dialog confirms changes by itself, so they must be possible to undo. To allow them, \
             set {}, restart the server and pair again.",
            config.name_of(Setting::HistoryDir, None)
        );
        (Access::Read, text)
    } else {
        let text = "It gives access to read and to change. An assistant that shows no dialog \
            confirms changes by itself; `caldav-mcp undo` reverses them.";
        (Access::ReadWrite, text.to_owned())
    };
    let store = GrantStore::of(settings)?;
    let mut open = store.open()?;
    let code = open
        .grants
        .pair(&url, access, wall_clock(), random_bytes()?);
    open.save()?;
    terminal::print(&format!(
        "Add {} to your assistant, and enter this code on the page that opens:\n\n    {code}\n\n\
         It works once, for 10 minutes. Never enter it on a page that somebody sent you.\n{meaning}",
        url.resource()
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// Lists the grants, or revokes one.
pub fn grants(settings: &Settings, action: Option<GrantsAction>) -> Result<ExitCode, Fatal> {
    let store = GrantStore::of(settings)?;
    match action {
        Some(GrantsAction::Revoke { id }) => revoke(&store, &id)?,
        None => list(&store, &settings.config.timezone)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn revoke(store: &GrantStore, id: &str) -> Result<(), Fatal> {
    let mut open = store.open()?;
    let Some(grant) = open.grants.revoke(&id.trim().to_ascii_lowercase()) else {
        return Err(Fatal::new(
            "There is no grant with that id. `caldav-mcp grants` lists them.",
        ));
    };
    open.save()?;
    let client = grant.redirect.authority();
    terminal::print(&format!("The grant {} to {client} is revoked.", grant.id))
}

fn list(store: &GrantStore, timezone: &str) -> Result<(), Fatal> {
    // The lock is given up here, so that a slow reader of the output does not hold up the server.
    let grants = store.open()?.grants;
    let viewer = Zone::named(timezone).unwrap_or(Zone::Utc);
    let mut rows: Vec<_> = grants
        .live(wall_clock())
        .map(|grant| row(grant, &viewer))
        .collect();
    if rows.is_empty() {
        terminal::warn("No assistant has signed in. `caldav-mcp pair` lets one do so.");
        return Ok(());
    }
    let titles = ["ID", "Given to", "Access", "Since", "Last used"];
    let heading = titles.map(|title| Styled::new(title, Style::new().bold()));
    rows.insert(0, heading.into());
    Columns::fitting(&rows).print(0, &rows)
}

fn row(grant: &Grant, viewer: &Zone) -> Row {
    let time = |at: Timestamp| {
        let wall = viewer.wall(at.instant());
        format!("{} {}", wall.iso_date(), wall.hour_and_minute())
    };
    let access = match grant.access {
        Access::Read => "read",
        Access::ReadWrite => "read, write",
    };
    let (since, last_used) = (time(grant.approved), time(grant.last_used));
    let cells: [&str; 5] = [
        &grant.id,
        grant.redirect.authority(),
        access,
        &since,
        &last_used,
    ];
    cells.map(Styled::plain).into()
}
