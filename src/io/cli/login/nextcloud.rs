//! Nextcloud's Login Flow v2: the person logs in with a browser, and the server makes an app password.

use crate::dav::{DavError, Response, is_transient};
use crate::io::http_client::AnonymousClient;
use crate::io::{Fatal, terminal};
use serde::Deserialize;
use std::time::{Duration, Instant};
use url::{Url, form_urlencoded};

/// The life of the server's token. Its end looks the same as "not yet".
const PATIENCE: Duration = Duration::from_secs(20 * 60);
const PAUSE: Duration = Duration::from_secs(1);
const OTHER_ROUTE: &str = "To type an app password instead, add --username.";

pub const PASSWORD_ADVICE: &str =
    "Nextcloud makes app passwords in your personal settings, under Security.";

#[derive(Deserialize)]
struct FlowStart {
    poll: FlowPoll,
    login: Url,
}

#[derive(Deserialize)]
struct FlowPoll {
    token: String,
    endpoint: Url,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FlowEnd {
    server: Url,
    login_name: String,
    app_password: String,
}

/// Where the flow starts, if the CalDAV address is in Nextcloud's style.
pub fn flow_url(dav: &Url) -> Option<Url> {
    let mut url = dav.clone();
    url.set_path(&format!(
        "{}/index.php/login/v2",
        dav.path().split_once("/remote.php/")?.0
    ));
    Some(url)
}

/// The user name and the app password. `None` if the server does not offer the flow, as an admin may decide.
pub fn log_in(visitor: &AnonymousClient, url: &Url) -> Result<Option<(String, String)>, Fatal> {
    let reply = visitor
        .post(url, "")
        .map_err(|failure| Fatal(DavError::Transport(failure).message().with_variables()))?;
    let Ok(FlowStart { poll, login }) = serde_json::from_slice(&reply.body) else {
        return Ok(None);
    };
    [&poll.endpoint, &login]
        .into_iter()
        .try_for_each(|named| require_origin(url, named))?;
    terminal::print(&format!(
        "Open this page in a browser, log in and grant access:\n\n  {login}\n"
    ))?;
    terminal::print(&format!("Waiting for that. Ctrl-C stops. {OTHER_ROUTE}"))?;

    let end: FlowEnd = serde_json::from_slice(&wait(visitor, &poll)?.body).map_err(|_| {
        Fatal(format!(
            "The server ended the login without a password. {OTHER_ROUTE}"
        ))
    })?;
    require_origin(url, &end.server)?;
    Ok(Some((end.login_name, end.app_password)))
}

fn wait(visitor: &AnonymousClient, poll: &FlowPoll) -> Result<Response, Fatal> {
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("token", &poll.token)
        .finish();
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        match visitor.post(&poll.endpoint, &form) {
            Ok(reply) if reply.status != 404 && !is_transient(reply.status) => return Ok(reply),
            _ => std::thread::sleep(PAUSE),
        }
    }
    Err(Fatal(
        "Access was not granted within 20 minutes. Log in again.".into(),
    ))
}

fn require_origin(own: &Url, named: &Url) -> Result<(), Fatal> {
    if own.origin() == named.origin() {
        return Ok(());
    }
    let [own, named] = [own, named].map(|url| url.origin().ascii_serialization());
    Err(Fatal(format!(
        "The server at {own} gives its address as {named}, which was not followed. Its administrator can mend that \
         with overwriteprotocol and overwritehost in Nextcloud's config.php. {OTHER_ROUTE}"
    )))
}
