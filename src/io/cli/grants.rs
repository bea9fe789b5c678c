//! `pair` lets an assistant sign in over OAuth, and `grants` lists and revokes those that have.

use crate::calendar::zone::Zone;
use crate::config::Config;
use crate::io::grant_store::GrantStore;
use crate::io::http_server::{max_access, public_url};
use crate::io::system_clock::wall_clock;
use crate::io::terminal::{self, Columns, Row, Styled};
use crate::io::{Fatal, Settings, random_bytes};
use crate::machine::Timestamp;
use crate::oauth::{Access, Grant, PublicUrl};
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
    store.print_warnings();
    let mut open = store.open()?;
    let code = open
        .grants
        .pair(&url, access, wall_clock(), random_bytes()?);
    open.save()?;
    terminal::print(&format!(
        "Add {} to your assistant, and enter this code on the page that opens:\n\n    {code}\n\n\
         It works once, for 10 minutes, and ends any earlier code. Never enter it on a page that \
         somebody sent you.\n{meaning}",
        url.resource()
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// Lists the grants, or revokes one.
pub fn grants(settings: &Settings, action: Option<GrantsAction>) -> Result<ExitCode, Fatal> {
    let store = GrantStore::of(settings)?;
    store.print_warnings();
    match action {
        Some(GrantsAction::Revoke { id }) => revoke(&store, &id)?,
        None => list(&store, settings)?,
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

fn list(store: &GrantStore, settings: &Settings) -> Result<(), Fatal> {
    let (config, url) = (&settings.config, public_url(&settings.global)?);
    // The lock is given up here, so that a slow reader of the output does not hold up the server.
    let grants = store.open()?.grants;
    let viewer = config.viewer();
    let (mut rows, mut is_any_limited) = (Vec::new(), false);
    for grant in grants.live(wall_clock()) {
        let limited = limited_access(grant, config, url.as_ref());
        is_any_limited |= limited.is_some();
        let access = limited.as_deref().unwrap_or(match grant.access {
            _ if !grant.is_redeemed() => "none yet (signing in)",
            Access::Read => "read",
            Access::ReadWrite => "read, write",
        });
        rows.push(row(grant, access, &viewer));
    }
    if rows.is_empty() {
        terminal::warn("No assistant has signed in. `caldav-mcp pair` lets one do so.");
        return Ok(());
    }
    let titles = ["ID", "Given to", "Access", "Since", "Last used"];
    let heading = titles.map(|title| Styled::new(title, Style::new().bold()));
    rows.insert(0, heading.into());
    Columns::fitting(&rows).print(0, &rows)?;
    if is_any_limited {
        terminal::warn(
            "That is the access under this command's settings. A server with other settings may \
             allow more. To end a grant for good, run: caldav-mcp grants revoke ID",
        );
    }
    Ok(())
}

/// The access that a grant has, with the reason, if the settings allow less than it was given.
fn limited_access(grant: &Grant, config: &Config, url: Option<&PublicUrl>) -> Option<String> {
    let Some(url) = url else {
        return Some("none (OAuth is off)".to_owned());
    };
    if url.resource() != grant.resource {
        Some(format!("none (made for {})", grant.resource))
    } else if !grant.is_redeemed() || grant.access <= max_access(config) {
        None
    } else if config.read_only {
        Some("read (read-only mode is on)".to_owned())
    } else {
        Some("read (history is off)".to_owned())
    }
}

fn row(grant: &Grant, access: &str, viewer: &Zone) -> Row {
    let time = |at: Timestamp| {
        let wall = viewer.wall(at.instant());
        format!("{} {}", wall.iso_date(), wall.hour_and_minute())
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
