//! Putting a plan's question to a client, and taking its answer.

use super::approvals::{Approvals, MAX_OPEN, Proof, Signature, Ticket, Verdict};
use crate::config::Config;
use crate::machine::history::UndoStack;
use crate::machine::runtime::Timestamp;
use crate::machine::write::Planned;
use crate::mcp::{Caller, Handshake, Retry, Route, Wire};
use crate::setting::{Setting, SettingName};
use std::rc::Rc;

/// Claude Code cuts an error at 10,000 characters, and the token comes last.
const MAX_LENGTH_IN_AN_ERROR: usize = 9_600;
const NOT_CONFIRMED: &str =
    "Not confirmed. Nothing was changed. Do not repeat the call unless the user asks.";
const LAPSED: &str = "Not confirmed in time: a question stays open for at most 5 minutes. Nothing \
    was changed. Ask the user before repeating the call.";
const BAD_APPROVAL: &str = "That confirmation is unknown, used, older than 5 minutes or for other arguments. Nothing was changed. \
    Repeat the approved call exactly, or call without `confirm_token` to be asked again.";

pub struct Session {
    pub handshake: Handshake,
    pub undo_stack: Rc<UndoStack>,
    approvals: Approvals,
    allows_dialogs: bool,
    /// How this user writes the setting that allows dialogs.
    dialog_setting: SettingName,
    shows_titles: bool,
}

/// How a call goes on.
pub enum Admission {
    Plan {
        was_asked: bool,
    },
    Commit(Box<Planned>),
    /// It has been answered.
    Refused,
}

/// Why a dialog ends unanswered before its time is up.
#[derive(Clone, Copy)]
pub enum Ending {
    ServerStopped,
    SessionClosed,
    SessionEvicted,
}

impl Ending {
    fn message(self) -> &'static str {
        match self {
            Self::ServerStopped => {
                "The server was stopped before the question was answered. Nothing was changed. Call again once it is back."
            }
            Self::SessionClosed => {
                "The client ended the session before the question was answered. Nothing was changed. Connect and call again."
            }
            Self::SessionEvicted => {
                "The session was ended to make room for newer ones before the question was answered. Nothing was changed. \
                 Connect and call again."
            }
        }
    }
}

impl Session {
    pub fn new(config: &Config) -> Self {
        Self {
            handshake: Handshake::default(),
            undo_stack: Rc::default(),
            approvals: Approvals::default(),
            allows_dialogs: config.elicitation,
            dialog_setting: config.name_of(Setting::Elicitation, None),
            shows_titles: config.shows_titles,
        }
    }

    /// The session of all the clients that cannot be told apart.
    pub fn shared(config: &Config) -> Self {
        Self {
            undo_stack: Rc::new(UndoStack::shared()),
            approvals: Approvals::shared(),
            ..Self::new(config)
        }
    }

    pub fn route(&self, caller: &Caller) -> Route {
        if self.allows_dialogs {
            caller.route
        } else {
            Route::Token
        }
    }

    /// Only the proof that belongs to the caller's route counts.
    pub fn admit(
        &mut self,
        wire: &mut Wire,
        caller: &Caller,
        call: &Signature,
        token: Option<String>,
        retry: Option<Retry>,
    ) -> Admission {
        let proof = match (self.route(caller), token, retry) {
            (route @ Route::Token, Some(key), _) => Proof {
                route,
                key,
                is_yes: Some(true),
            },
            (route @ Route::InputRequired, _, Some(Retry { state, is_yes })) => Proof {
                route,
                key: state,
                is_yes,
            },
            _ => return Admission::Plan { was_asked: false },
        };
        self.redeem(wire, caller, &proof, call)
    }

    /// The answer to a dialog. Gives the call that waited for it, if that is to be committed.
    pub fn answer(
        &mut self,
        wire: &mut Wire,
        key: String,
        is_yes: bool,
    ) -> Option<(Caller, Planned)> {
        let proof = Proof {
            route: Route::Elicitation,
            key,
            is_yes: Some(is_yes),
        };
        let ticket = self.approvals.find(&proof)?;
        let (caller, call) = (ticket.waiting.clone()?, ticket.signature.clone());
        let Admission::Commit(planned) = self.redeem(wire, &caller, &proof, &call) else {
            return None;
        };
        Some((caller, *planned))
    }

    fn redeem(
        &mut self,
        wire: &mut Wire,
        caller: &Caller,
        proof: &Proof,
        call: &Signature,
    ) -> Admission {
        let refusal = match self.approvals.redeem(proof, call) {
            Verdict::Approved(planned) => return Admission::Commit(planned),
            Verdict::AskAgain => return Admission::Plan { was_asked: true },
            Verdict::Declined => &self.with_advice_on_dialogs(NOT_CONFIRMED),
            Verdict::Invalid => BAD_APPROVAL,
        };
        wire.fail(caller, refusal);
        Admission::Refused
    }

    /// Adds the way out for a host that declares dialogs but never shows one.
    fn with_advice_on_dialogs(&self, refusal: &str) -> String {
        format!(
            "{refusal} If this host never shows a dialog, the user can {} to confirm in the \
             conversation instead.",
            self.dialog_setting.advice_to_set(false)
        )
    }

    /// Keeps the plan under a ticket made of `random`. It holds no lock while it waits.
    pub fn ask(
        &mut self,
        wire: &mut Wire,
        caller: Caller,
        call: Signature,
        mut planned: Planned,
        random: [u8; 16],
        now: Timestamp,
    ) {
        if self.approvals.is_full() {
            let text = format!(
                "The limit of {MAX_OPEN} open questions is reached. Nothing was changed. Call again once some are answered; each lapses after 5 minutes."
            );
            return wire.fail(&caller, &text);
        }
        planned.lock = None;
        // On the token route it is a model that reads the question.
        let with_title = self.shows_titles && self.route(&caller) != Route::Token;
        let question = planned
            .plan
            .question
            .take()
            .map(|question| question.format(with_title))
            .unwrap_or_default();
        if self.route(&caller) == Route::Token
            && caller.room.is_some()
            && question.len() > MAX_LENGTH_IN_AN_ERROR
        {
            let text = "The question about all this is too long for this host to pass on. Nothing was changed. Make the changes in smaller groups.";
            return wire.fail(&caller, text);
        }
        let mut ticket = Ticket::new(random, self.route(&caller), call, planned, now);
        match ticket.route {
            Route::Elicitation => {
                wire.elicit(&caller, &ticket.key, &question);
                ticket.waiting = Some(caller);
            }
            Route::InputRequired => wire.require_input(&caller, &ticket.key, &question),
            Route::Token => {
                let why = if self.allows_dialogs {
                    "this client cannot show a dialog"
                } else {
                    &format!("{} is false", self.dialog_setting)
                };
                let text = format!(
                    "Confirmation needed: {question}\nNo person was asked, because {why}. Nothing was changed. Ask the user; if they \
                     agree, repeat this exact call within 5 minutes with confirm_token=\"{}\".",
                    ticket.key
                );
                wire.fail(&caller, &text);
            }
        }
        self.approvals.add(ticket);
    }

    /// Withdraws the dialog of a call that its client has cancelled.
    pub fn cancel(&mut self, wire: &mut Wire, is_meant: impl Fn(&Caller) -> bool) {
        for ticket in self
            .approvals
            .take_where(|ticket| ticket.waiting.as_ref().is_some_and(&is_meant))
        {
            if let Some(caller) = ticket.waiting {
                wire.withdraw_question(&caller, &ticket.key);
                wire.abandon(&caller);
            }
        }
    }

    /// Gives up the questions whose time is over at `now`.
    pub fn expire(&mut self, wire: &mut Wire, now: Timestamp) {
        self.approvals
            .take_expired(now)
            .into_iter()
            .for_each(|ticket| Self::give_up(wire, ticket, &self.with_advice_on_dialogs(LAPSED)));
    }

    /// Gives up all of its questions.
    pub fn end_questions(&mut self, wire: &mut Wire, why: Ending) {
        self.approvals
            .take_where(|_| true)
            .into_iter()
            .for_each(|ticket| Self::give_up(wire, ticket, why.message()));
    }

    pub fn open_dialogs(&self) -> usize {
        self.approvals.dialogs()
    }

    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.approvals.next_expiry()
    }

    fn give_up(wire: &mut Wire, ticket: Ticket, message: &str) {
        if let Some(caller) = ticket.waiting {
            wire.withdraw_question(&caller, &ticket.key);
            wire.fail(&caller, message);
        }
    }
}
