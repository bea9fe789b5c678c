//! Nextcloud's Login Flow v2, in which the person logs in with a browser and the server then makes
//! an app password.

use super::password::PasswordLogin;
use crate::dav::{Failure, Response, is_transient};
use crate::io::http_client::AnonymousClient;
use crate::io::{Fatal, terminal};
use serde::Deserialize;
use std::time::{Duration, Instant};
use url::{Url, form_urlencoded};

/// How long the server keeps a flow. One that has expired is answered like one that is still open.
const FLOW_LIFETIME: Duration = Duration::from_secs(20 * 60);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const OTHER_ROUTE: &str = "To type an app password instead, add --username.";

pub const PASSWORD_ADVICE: &str =
    "Nextcloud makes app passwords in your personal settings, under Security.";

/// A flow that the server has begun.
#[derive(Deserialize)]
pub struct Flow {
    poll: Poll,
    /// The page on which the person grants access.
    login: Url,
}

/// Where to ask whether access has been granted.
#[derive(Deserialize)]
struct Poll {
    token: String,
    endpoint: Url,
}

/// What the server gives once access has been granted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grant {
    server: Url,
    login_name: String,
    app_password: String,
}

/// The address at which a flow begins, if the CalDAV address is in Nextcloud's style.
pub fn flow_url(dav: &Url) -> Option<Url> {
    let (folder, _) = dav.path().split_once("/remote.php/")?;
    let mut url = dav.clone();
    url.set_path(&format!("{folder}/index.php/login/v2"));
    Some(url)
}

impl Flow {
    /// Begins a flow at `url`. It gives `None` if the server offers none, as an admin may decide.
    pub fn start(client: &AnonymousClient, url: &Url) -> Result<Option<Self>, Failure> {
        Ok(serde_json::from_slice(&client.post(url, "")?.body).ok())
    }

    /// Sends the person to the browser, and waits until they have granted access there. The flow
    /// must stay on the origin of `url`, at which it began.
    pub fn finish(self, client: &AnonymousClient, url: &Url) -> Result<PasswordLogin, Fatal> {
        require_origin(url, &self.poll.endpoint)?;
        require_origin(url, &self.login)?;
        terminal::print(&format!(
            "Open this page in a browser, log in and grant access:\n\n  {}\n",
            self.login
        ))?;
        terminal::print(&format!("Waiting for that. Ctrl-C stops. {OTHER_ROUTE}"))?;

        let reply = self.wait(client)?;
        let grant: Grant = serde_json::from_slice(&reply.body).map_err(|_| {
            Fatal(format!(
                "The server ended the login without a password. {OTHER_ROUTE}"
            ))
        })?;
        require_origin(url, &grant.server)?;
        Ok(PasswordLogin {
            username: grant.login_name,
            password: grant.app_password,
        })
    }

    /// Polls until the server says something other than "not yet", which is a 404.
    fn wait(&self, client: &AnonymousClient) -> Result<Response, Fatal> {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("token", &self.poll.token)
            .finish();
        let began = Instant::now();
        while began.elapsed() < FLOW_LIFETIME {
            match client.post(&self.poll.endpoint, &form) {
                Ok(reply) if reply.status != 404 && !is_transient(reply.status) => {
                    return Ok(reply);
                }
                _ => std::thread::sleep(POLL_INTERVAL),
            }
        }
        Err(Fatal::new(
            "Access was not granted within 20 minutes. Log in again.",
        ))
    }
}

/// Fails unless an address that the server has `named` is on the origin that was `asked`.
fn require_origin(asked: &Url, named: &Url) -> Result<(), Fatal> {
    if asked.origin() == named.origin() {
        return Ok(());
    }
    let [asked, named] = [asked, named].map(|url| url.origin().ascii_serialization());
    Err(Fatal(format!(
        "The server at {asked} gives its address as {named}, which was not followed. Its \
         administrator can mend that with overwriteprotocol and overwritehost in Nextcloud's \
         config.php. {OTHER_ROUTE}"
    )))
}
