//! The addresses to which a browser may be sent with an authorization code.

use crate::dav::origin::{has_userinfo, is_loopback};
use url::Url;

pub(super) const CHATGPT: &str = "https://chatgpt.com/connector_platform_oauth_redirect";
const BUILT_IN: [&str; 7] = [
    "https://claude.ai/api/mcp/auth_callback",
    "https://claude.com/api/mcp/auth_callback",
    CHATGPT,
    "https://vscode.dev/redirect",
    "https://insiders.vscode.dev/redirect",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "cursor://anysphere.cursor-mcp/oauth/callback",
];
const MAX_LENGTH: usize = 1_024;

/// The list of allowed addresses. Beside it, any address on loopback is allowed, since a program on
/// the user's device picks its own port and path.
pub struct Redirects {
    added: Vec<String>,
    /// The name of the setting that adds to the list, for the advice in a refusal.
    setting: String,
}

impl Redirects {
    /// Adds the owner's addresses to the built-in ones. The error is the position, counted from 1,
    /// of an item that is no whole `https` address.
    pub fn new(list: &[&str], setting: String) -> Result<Self, usize> {
        let mut added = Vec::new();
        for (&item, position) in list.iter().zip(1..) {
            let is_secure = |url: Url| url.scheme() == "https" || is_on_loopback(&url);
            if parse(item).is_some_and(is_secure) && !item.contains('*') {
                added.push(item.to_owned());
            } else if !item.is_empty() {
                return Err(position);
            }
        }
        Ok(Self { added, setting })
    }

    /// Says how an address that was refused can be allowed.
    pub(super) fn advice(&self) -> String {
        let setting = &self.setting;
        format!("If you own this server and trust the app, add its address to {setting}.")
    }

    /// The address, if it is on loopback or equals a listed one character for character.
    pub(super) fn allow(&self, text: &str) -> Option<Url> {
        let is_listed = BUILT_IN.contains(&text) || self.added.iter().any(|one| one == text);
        parse(text).filter(|url| is_listed || is_on_loopback(url))
    }
}

/// Reads an address that has no login and no fragment.
fn parse(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    (text.len() <= MAX_LENGTH && !has_userinfo(&url) && url.fragment().is_none()).then_some(url)
}

fn is_on_loopback(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && is_loopback(url)
}

/// Whether an allowed address leads to a program on the user's device, and not to a website.
pub(super) fn is_on_device(url: &Url) -> bool {
    is_loopback(url) || url.scheme() != "https"
}
