//! Finding the server and getting the credentials, from the command line or by asking.

use super::clue::{Clue, what_to_type};
use super::options::LoginOptions;
use super::search::{Sighting, search};
use super::{nextcloud, providers};
use crate::io::http_client::AnonymousClient;
use crate::io::settings::read_secret;
use crate::io::{Fatal, Variables, terminal};
use std::io::IsTerminal;
use url::Url;

const MAX_HANDOVERS: usize = 4;

pub struct Interview<'a> {
    pub options: &'a LoginOptions,
    /// The proxy, and the switches of this account.
    pub variables: Variables,
}

impl Interview<'_> {
    fn can_ask(&self) -> bool {
        terminal::has_person() && !self.options.password_stdin
    }

    /// `otherwise` says how to give the answer on the command line.
    fn ask(&self, question: &str, default: Option<&str>, otherwise: &str) -> Result<String, Fatal> {
        if !self.can_ask() {
            return default
                .map(String::from)
                .ok_or_else(|| Fatal(otherwise.into()));
        }
        let hint = default
            .map(|default| format!(" [{default}]"))
            .unwrap_or_default();
        let answer = terminal::ask(&format!("{question}{hint}: "));
        let answer = answer.and_then(|answer| {
            if answer.is_empty() {
                default.map(String::from)
            } else {
                Some(answer)
            }
        });
        answer.ok_or_else(|| Fatal("There was no answer.".into()))
    }

    fn clue(&self, text: &str) -> Result<Clue, Fatal> {
        Clue::parse(text, self.variables.is_on("CALDAV_ALLOW_PLAINTEXT"))
    }

    fn ask_for_clue(&self) -> Result<Clue, Fatal> {
        let question = format!(
            "Where is your calendar? {}\nAddress or provider",
            what_to_type()
        );
        self.clue(&self.ask(
            &question,
            None,
            &format!("Say where your calendar is. {}", what_to_type()),
        )?)
    }

    fn visitor(&self, url: &Url) -> Result<AnonymousClient, Fatal> {
        Ok(AnonymousClient::new(
            self.variables.is_on("CALDAV_INSECURE_TLS"),
            self.variables.proxy(url)?.as_ref(),
        ))
    }

    /// The clue, with the CalDAV address as its `url`.
    pub fn find_server(&self, typed: Option<&str>) -> Result<Clue, Fatal> {
        let clue = typed.map_or_else(|| self.ask_for_clue(), |text| self.clue(text))?;
        let mail_address = clue.mail_address.clone();
        let found = match self.follow(clue) {
            // Many domains keep their mail with a provider, and say nothing about calendars.
            Err(_) if mail_address.is_some() && self.can_ask() => {
                terminal::print("That mail address does not lead to a calendar server.")?;
                self.follow(self.ask_for_clue()?)?
            }
            found => found?,
        };
        Ok(Clue {
            mail_address: found.mail_address.clone().or(mail_address),
            ..found
        })
    }

    fn follow(&self, mut clue: Clue) -> Result<Clue, Fatal> {
        for _ in 0..MAX_HANDOVERS {
            if clue.provider.is_some() {
                return Ok(clue);
            }
            let target = match search(&self.visitor(&clue.url)?, &clue.url)? {
                Sighting::Here(url) => return Ok(Clue { url, ..clue }),
                Sighting::Elsewhere(target) => self.clue(target.as_str())?,
            };
            let handover = format!(
                "{} points to another server, {}",
                clue.url.origin().ascii_serialization(),
                target.url
            );
            if !(self.can_ask()
                && terminal::confirm(&format!("{handover}\nYour password would go there.")))
            {
                return Err(Fatal(format!(
                    "{handover}\nIf you trust it with your password, log in with that address."
                )));
            }
            clue = target;
        }
        Err(Fatal(
            crate::dav::DavError::BadRedirect.message().with_variables(),
        ))
    }

    /// The user name and the password.
    pub fn credentials(
        &self,
        server: &Clue,
        saved_username: Option<&str>,
    ) -> Result<(String, String), Fatal> {
        let flow = nextcloud::flow_url(&server.url);
        if let Some(url) = flow
            .as_ref()
            .filter(|_| self.options.username.is_none() && !self.options.password_stdin)
        {
            match nextcloud::log_in(&self.visitor(url)?, url)? {
                Some(credentials) => return Ok(credentials),
                None => terminal::print("This server does not offer logging in with a browser.")?,
            }
        }
        let usual = if flow.is_some() {
            nextcloud::PASSWORD_ADVICE
        } else {
            providers::WITH_TWO_FACTORS
        };
        terminal::print(
            server
                .provider
                .map_or(usual, |provider| provider.password_advice),
        )?;
        let other_username = server.provider.and_then(|provider| provider.other_username);
        other_username.into_iter().try_for_each(terminal::print)?;
        let likely = server
            .mail_address
            .as_deref()
            .filter(|_| other_username.is_none())
            .or(saved_username);
        let username = match self
            .options
            .username
            .clone()
            .filter(|username| !username.is_empty())
        {
            Some(username) => username,
            None => self.ask("User name", likely, "Give your user name with --username.")?,
        };
        Ok((username, self.password()?))
    }

    fn password(&self) -> Result<String, Fatal> {
        // A terminal would show what is typed into stdin.
        let is_typed = std::io::stdin().is_terminal();
        if self.options.password_stdin && !is_typed {
            return read_secret(std::io::stdin())
                .map_err(|cause| Fatal(format!("The password on stdin {cause}.")));
        }
        let typed = is_typed
            .then(|| rpassword::prompt_password("Password (not shown): ").ok())
            .flatten();
        typed.filter(|password| !password.is_empty()).ok_or_else(|| {
            Fatal("No password was given. Type it on a terminal, or pipe it in with --password-stdin.".into())
        })
    }
}
