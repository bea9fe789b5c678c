//! The command line of `login`.

use crate::config::{ACCOUNT_NAME_RULE, is_account_name};
use crate::setting::Setting;

/// What `login` is told on the command line.
#[derive(clap::Args)]
pub struct LoginOptions {
    /// Your mail address, any page of your calendar's server, a provider such as icloud, or the link of an .ics feed
    /// [default: ask]
    #[arg(value_name = "ADDRESS-OR-URL")]
    pub(super) address: Option<String>,
    /// What to call the account, such as work. One of that name gets the new login
    #[arg(long, value_parser = parse_name)]
    pub(super) name: Option<String>,
    /// Your user name. On Nextcloud, type an app password instead of using the browser
    #[arg(long, value_name = "USER")]
    pub(super) username: Option<String>,
    /// Read the password from stdin, and ask nothing
    #[arg(long)]
    pub(super) password_stdin: bool,
    /// Let the assistant only read this account
    #[arg(long)]
    read_only: bool,
    /// Accept any certificate. Anybody on the path can then read the password
    #[arg(long)]
    insecure_tls: bool,
    /// Allow http:// beyond this computer. Anybody on the path can then read the password
    #[arg(long)]
    allow_plaintext: bool,
}

impl LoginOptions {
    /// The settings that the options turn on.
    pub(super) fn switches(&self) -> impl Iterator<Item = Setting> {
        [
            (Setting::ReadOnly, self.read_only),
            (Setting::InsecureTls, self.insecure_tls),
            (Setting::AllowPlaintext, self.allow_plaintext),
        ]
        .into_iter()
        .filter_map(|(setting, is_given)| is_given.then_some(setting))
    }
}

fn parse_name(name: &str) -> Result<String, String> {
    if is_account_name(name) {
        Ok(name.to_owned())
    } else {
        Err(format!("{ACCOUNT_NAME_RULE} Write it like --name work."))
    }
}
