//! Finds the server and gets the credentials, from the command line or by asking.

use super::clue::{Clue, what_to_type};
use super::options::LoginOptions;
use super::password::{self, PasswordLogin};
use super::search::{Sighting, search};
use super::{nextcloud, providers};
use crate::config::Values;
use crate::dav::{DavError, Failure};
use crate::io::http_client::{AnonymousClient, Certificates, proxy_for};
use crate::io::{Fatal, terminal};
use crate::setting::Setting;
use url::Url;

/// How many times one server may point to another before the search gives up.
const MAX_HANDOVERS: usize = 4;

/// The conversation with the user. Without a terminal, all answers come from the options.
pub struct Interview<'a> {
    pub options: &'a LoginOptions,
    /// The proxy and this account's switches, with the saved values of an account that is renewed.
    pub values: Values,
}

impl Interview<'_> {
    /// Whether there is a person to ask, who has not told `login` to ask nothing.
    pub fn can_ask(&self) -> bool {
        terminal::has_person() && !self.options.password_stdin
    }

    /// Asks a question whose answer is needed. If there is nobody to ask and no default, it fails
    /// with `otherwise`, which says how to give the answer on the command line.
    fn ask(&self, question: &str, default: Option<&str>, otherwise: &str) -> Result<String, Fatal> {
        if !self.can_ask() {
            return default
                .map(String::from)
                .ok_or_else(|| Fatal::new(otherwise));
        }
        let prompt = match default {
            Some(default) => format!("{question} [{default}]: "),
            None => format!("{question}: "),
        };
        match (terminal::ask(&prompt), default) {
            (Some(answer), _) if !answer.is_empty() => Ok(answer),
            (Some(_), Some(default)) => Ok(default.to_owned()),
            _ => Err(Fatal::new("There was no answer.")),
        }
    }

    fn ask_for_address(&self) -> Result<String, Fatal> {
        let help = what_to_type();
        let question = format!("Where is your calendar? {help}\nAddress or provider");
        let otherwise = format!("Say where your calendar is. {help}");
        self.ask(&question, None, &otherwise)
    }

    /// A client that reaches `url` as the account will, but without credentials.
    pub fn client_for(&self, url: &Url) -> Result<AnonymousClient, Fatal> {
        let proxy = proxy_for(url, &self.values).map_err(Fatal::within(&self.values))?;
        Ok(AnonymousClient::new(
            Certificates::of(&self.values),
            proxy.as_ref(),
        ))
    }

    /// Says what went wrong with an exchange, and how to mend it during a login.
    fn explain(&self, error: &DavError) -> String {
        let naming = self.values.naming();
        let text = error
            .message()
            .for_a_person()
            .render(|setting, _| naming.name_of(setting));
        match error {
            // An address without a scheme is tried with https://.
            DavError::Transport(Failure::Tls) => {
                text + " If it does not, start the address with http://."
            }
            _ => text,
        }
    }

    /// Where the user says that their calendar is, as they have typed it.
    pub fn address(&self) -> Result<String, Fatal> {
        let typed = self.options.address.as_deref();
        match typed.or(self.values.text(Setting::Url)) {
            Some(text) => Ok(text.to_owned()),
            None => self.ask_for_address(),
        }
    }

    /// Finds the server. The clue that it gives has the CalDAV address as its `url`.
    pub fn find_server(&self, address: &str) -> Result<Clue, Fatal> {
        let clue = Clue::parse(address, &self.values)?;
        let mail_address = clue.mail_address.clone();
        let mut found = match self.follow(clue) {
            // Many domains keep their mail with a provider, and say nothing about calendars.
            Err(_) if mail_address.is_some() && self.can_ask() => {
                terminal::print("That mail address does not lead to a calendar server.")?;
                self.follow(Clue::parse(&self.ask_for_address()?, &self.values)?)?
            }
            found => found?,
        };
        found.mail_address = found.mail_address.or(mail_address);
        Ok(found)
    }

    /// Searches where a clue points, and goes on to another server only with the user's consent.
    fn follow(&self, mut clue: Clue) -> Result<Clue, Fatal> {
        for _ in 0..MAX_HANDOVERS {
            if clue.provider.is_some() {
                return Ok(clue);
            }
            let origin = clue.url.origin().ascii_serialization();
            let not_found =
                |cause: &str| Fatal(format!("No calendar server was found at {origin}. {cause}"));
            let target = match search(&self.client_for(&clue.url)?, &clue.url) {
                Ok(Some(Sighting::Here(url))) => return Ok(Clue { url, ..clue }),
                Ok(Some(Sighting::Elsewhere(url))) => Clue::parse(url.as_str(), &self.values)?,
                Ok(None) => {
                    return Err(not_found(
                        "Look for a \"CalDAV address\" in your calendar's settings or help, and \
                         log in with that. The link of a feed must give an .ics file.",
                    ));
                }
                Err(error) => return Err(not_found(&self.explain(&error))),
            };
            let handover = format!("{origin} points to another server, {}", target.url);
            let question = format!("{handover}\nYour password would go there.");
            if !(self.can_ask() && terminal::confirm(&question)) {
                return Err(Fatal(format!(
                    "{handover}\nIf you trust it with your password, log in with that address."
                )));
            }
            clue = target;
        }
        Err(Fatal(self.explain(&DavError::BadRedirect)))
    }

    /// Gets the user name and the password, through the browser if the server is a Nextcloud.
    pub fn credentials(&self, server: &Clue) -> Result<PasswordLogin, Fatal> {
        let flow = nextcloud::flow_url(&server.url);
        let wants_to_type = self.options.username.is_some() || self.options.password_stdin;
        if let Some(url) = &flow
            && !wants_to_type
        {
            let client = self.client_for(url)?;
            let flow = nextcloud::Flow::start(&client, url)
                .map_err(|failure| Fatal(self.explain(&DavError::Transport(failure))))?;
            match flow {
                Some(flow) => return flow.finish(&client, url),
                None => terminal::print("This server does not offer logging in with a browser.")?,
            }
        }
        terminal::print(match (server.provider, flow) {
            (Some(provider), _) => provider.password_advice,
            (None, Some(_)) => nextcloud::PASSWORD_ADVICE,
            (None, None) => providers::USUAL_PASSWORD_ADVICE,
        })?;
        Ok(PasswordLogin {
            username: self.username(server)?,
            password: password::read(self.options)?,
        })
    }

    fn username(&self, server: &Clue) -> Result<String, Fatal> {
        let saved = self.values.text(Setting::Username);
        let likely = match server.provider.and_then(|known| known.username_advice) {
            Some(advice) => {
                terminal::print(advice)?;
                saved
            }
            None => server.mail_address.as_deref().or(saved),
        };
        match &self.options.username {
            Some(username) if !username.is_empty() => Ok(username.clone()),
            _ => self.ask("User name", likely, "Give your user name with --username."),
        }
    }
}
