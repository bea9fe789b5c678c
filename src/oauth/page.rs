//! What the owner's browser is sent: the consent page, a refusal, or the way back to the client.
//!
//! The pages have no script and load nothing. Of a request they show only the host of an allowed
//! redirect address, and link to that address.

use super::Access;
use super::http::Response;
use super::redirects::is_on_device;
use quick_xml::escape::escape;
use url::Url;

const STYLE: &str = include_str!("page.css");
/// It has no `form-action`, which Chromium would apply to each redirect that follows the form.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

const MAY_WRITE: &str = r#"<li>Create, change and delete them, and answer invitations
<small>Not with a code from <code>pair --read-only</code>. The assistant might not ask you first.
Changes can be undone for 30 days. But other people may be notified of a change or an answer, and
that cannot be recalled.</small></li>"#;
const MAY_NOT_WRITE: &str = r#"<li class="no">It cannot change anything</li>"#;
const ON_DEVICE: &str = r#"<p class="warning">That address is a program on this device, and this
page cannot tell which one.</p>"#;
const WRONG_CODE: &str = r#"<p class="error" id="error" role="alert">That code is wrong, used,
replaced or older than 10 minutes. Check it, or make a new one as the user who runs the server.</p>"#;

/// The question whether a client may have access.
pub struct Consent<'a> {
    /// The name of this server.
    pub server: &'a str,
    /// The most that the client can get. The pairing code may allow less.
    pub access: Access,
    /// The client's redirect address, with the answer that the owner has said no.
    pub cancel: Url,
}

impl Consent<'_> {
    pub fn ask(&self) -> Response {
        self.render(200, "")
    }

    /// The page after a wrong pairing code.
    pub fn ask_again(&self) -> Response {
        self.render(403, WRONG_CODE)
    }

    fn render(&self, status: u16, error: &str) -> Response {
        let (server, cancel) = (escape(self.server), escape(self.cancel.as_str()));
        let client = escape(self.cancel.authority());
        let warning = if is_on_device(&self.cancel) {
            ON_DEVICE
        } else {
            ""
        };
        let writing = match self.access {
            Access::Read => MAY_NOT_WRITE,
            Access::ReadWrite => MAY_WRITE,
        };
        let content = format!(
            r#"<p class="server">{server}</p>
<h1>Give <strong>{client}</strong> access to your calendar?</h1>
{warning}
<ul>
<li>Read your events, tasks and journal</li>
{writing}
</ul>
<form method="post">
<label for="code">Pairing code</label>
<small id="hint">Run <code>caldav-mcp pair</code> on your server.</small>
<input id="code" name="pairing_code" placeholder="XXXX-XXXX-XXXX-XXXX" required maxlength="64"
 autocomplete="off" autocapitalize="characters" autocorrect="off" spellcheck="false"
 aria-describedby="hint error">
{error}
<p><b>Go on only if you have just started this sign-in yourself.</b> If somebody sent you this
link, they would get the access.</p>
<div class="actions"><a href="{cancel}">Cancel</a><button>Allow</button></div>
</form>
<footer><code>caldav-mcp grants</code> lists who has access, and can take it back.</footer>"#
        );
        page(status, "Access to your calendar", &content)
    }
}

/// The page for a request that cannot be granted. `back` takes the error to the client.
pub fn refusal(reason: &str, back: Option<&Url>) -> Response {
    const TITLE: &str = "This sign-in cannot go on";
    let mut content = format!("<h1>{TITLE}</h1>\n<p>{}</p>", escape(reason));
    if let Some(back) = back {
        let (address, client) = (escape(back.as_str()), escape(back.authority()));
        content +=
            &format!(r#"<div class="actions"><a href="{address}">Back to {client}</a></div>"#);
    }
    page(400, TITLE, &content)
}

/// Sends the browser on. With a 307 it would post the pairing code there too.
pub fn see_other(address: Url) -> Response {
    page(303, "Access is given", "<h1>Access is given</h1>").with("location", address)
}

fn page(status: u16, title: &str, content: &str) -> Response {
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
<main>
{content}
</main>
</html>
"#
    );
    Response::new(status, "text/html; charset=utf-8", html)
        .with("content-security-policy", POLICY)
        .with("x-frame-options", "DENY")
        // Under `no-referrer` the form would be posted with `Origin: null`, which is refused.
        .with("referrer-policy", "same-origin")
}
