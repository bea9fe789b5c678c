//! Putting a plan's question to a client, and taking its answer.

use super::approvals::{Approvals, MAX_OPEN, Proof, Signature, Ticket, Verdict};
use crate::config::Config;
use crate::machine::history::UndoStack;
use crate::machine::runtime::Timestamp;
use crate::machine::write::Planned;
use crate::machine::write::question::Style;
use crate::mcp::{Caller, Handshake, Retry, Route, Wire};
use crate::message::{SetTo, message};
use crate::setting::Setting;
use std::rc::Rc;

/// The longest question that the token route passes on to a host with a limit. Claude Code cuts an
/// error at 10,000 characters, and the token comes last.
const MAX_LENGTH_IN_AN_ERROR: usize = 9_600;
const TOO_LONG: &str = "The question about all this is too long for this host to pass on. \
    Nothing was changed. Make the changes in smaller groups.";
const NOT_CONFIRMED: &str =
    "Not confirmed. Nothing was changed. Do not repeat the call unless the user asks.";
const LAPSED: &str = "Not confirmed in time: a question stays open for at most 5 minutes. \
    Nothing was changed. Ask the user before repeating the call.";
const BAD_APPROVAL: &str = "That confirmation is unknown, used, older than 5 minutes or for other \
    arguments. Nothing was changed. Repeat the approved call exactly, or call without \
    `confirm_token` to be asked again.";

/// What is kept for one client between its calls.
pub struct Session {
    pub handshake: Handshake,
    pub undo_stack: Rc<UndoStack>,
    approvals: Approvals,
    config: Rc<Config>,
}

/// How a call goes on once it has arrived.
pub enum Admission {
    /// The call is to be planned.
    Plan {
        /// Its question was put before, but the answer is missing or has come too late.
        was_asked: bool,
    },
    /// The call brings a yes to this plan.
    Commit(Box<Planned>),
    /// The call has been answered with an error.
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
                "The server was stopped before the question was answered. Nothing was changed. \
                 Call again once it is back."
            }
            Self::SessionClosed => {
                "The client ended the session before the question was answered. Nothing was \
                 changed. Connect and call again."
            }
            Self::SessionEvicted => {
                "The session was ended to make room for newer ones before the question was \
                 answered. Nothing was changed. Connect and call again."
            }
        }
    }
}

impl Session {
    pub fn new(config: &Rc<Config>) -> Self {
        Self {
            handshake: Handshake::default(),
            undo_stack: Rc::default(),
            approvals: Approvals::default(),
            config: Rc::clone(config),
        }
    }

    /// The session of all the clients that cannot be told apart.
    pub fn shared(config: &Rc<Config>) -> Self {
        Self {
            undo_stack: Rc::new(UndoStack::shared()),
            approvals: Approvals::shared(),
            ..Self::new(config)
        }
    }

    /// The session of one OAuth grant, which has what all of that grant's clients share.
    pub fn of_grant(config: &Rc<Config>) -> Self {
        Self {
            approvals: Approvals::shared(),
            ..Self::new(config)
        }
    }

    /// The way in which that caller is asked.
    pub fn route(&self, caller: &Caller) -> Route {
        if self.config.elicitation {
            caller.route
        } else {
            Route::Token
        }
    }

    /// Decides how a call goes on, by the `token` or the `retry` that it brings. Only the proof
    /// that belongs to the caller's route counts.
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

    /// Takes the answer to a dialog. After a yes, it returns the call that has waited, with the
    /// plan to commit.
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

    /// Acts on the verdict on a proof, and answers the call if that is a refusal.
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
            Verdict::Declined => self.with_advice_on_dialogs(NOT_CONFIRMED),
            Verdict::Invalid => BAD_APPROVAL.to_owned(),
        };
        wire.fail(caller, &refusal);
        Admission::Refused
    }

    /// Puts the plan's question, and keeps the plan under a ticket made of `random`. The plan holds
    /// no lock while it waits.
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
                "The limit of {MAX_OPEN} open questions is reached. Nothing was changed. Call \
                 again once some are answered; each lapses after 5 minutes."
            );
            return wire.fail(&caller, &text);
        }
        planned.lock = None;
        let route = self.route(&caller);
        let question = self.question_text(&planned, route);
        if route == Route::Token && caller.room.is_some() && question.len() > MAX_LENGTH_IN_AN_ERROR
        {
            return wire.fail(&caller, TOO_LONG);
        }
        let mut ticket = Ticket::new(random, route, call, planned, now);
        match route {
            Route::Elicitation => {
                wire.elicit(&caller, &ticket.key, &question);
                ticket.waiting = Some(caller);
            }
            Route::InputRequired => wire.require_input(&caller, &ticket.key, &question),
            Route::Token => wire.fail(&caller, &self.with_token(&question, &ticket.key)),
        }
        self.approvals.add(ticket);
    }

    /// Words the plan's question for whoever reads it on that route.
    fn question_text(&self, planned: &Planned, route: Route) -> String {
        let style = Style {
            viewer: &self.config.viewer(),
            has_history: self.config.history,
            // On the token route it is a model that reads the question.
            quotes_text: self.config.shows_titles && route != Route::Token,
        };
        let question = planned.plan.question.as_ref();
        question
            .map(|question| question.render(style))
            .unwrap_or_default()
    }

    /// The error that hands a question to the model, with the token that stands for a yes.
    fn with_token(&self, question: &str, token: &str) -> String {
        let why = if self.config.elicitation {
            message!["this client cannot show a dialog"]
        } else {
            message![Setting::Elicitation, " is false"]
        };
        self.config.render(&message![
            format!("Confirmation needed: {question}\nNo person was asked, because "),
            why,
            ". Nothing was changed. Ask the user; if they agree, repeat this exact call within ",
            format!("5 minutes with confirm_token=\"{token}\"."),
        ])
    }

    /// Adds the way out for a host that only claims to show dialogs.
    fn with_advice_on_dialogs(&self, refusal: &str) -> String {
        self.config.render(&message![
            refusal,
            " If this host never shows a dialog, the user can ",
            SetTo(Setting::Elicitation, false),
            " to confirm in the conversation instead.",
        ])
    }

    /// Withdraws the dialog of a call that its client has cancelled.
    pub fn cancel(&mut self, wire: &mut Wire, is_meant: impl Fn(&Caller) -> bool) {
        let is_cancelled = |ticket: &Ticket| ticket.waiting.as_ref().is_some_and(&is_meant);
        for ticket in self.approvals.take_where(is_cancelled) {
            if let Some(caller) = ticket.waiting {
                wire.withdraw_question(&caller, &ticket.key);
                wire.abandon(&caller);
            }
        }
    }

    /// Gives up the questions whose time is over at `now`.
    pub fn expire(&mut self, wire: &mut Wire, now: Timestamp) {
        for ticket in self.approvals.take_expired(now) {
            Self::give_up(wire, ticket, &self.with_advice_on_dialogs(LAPSED));
        }
    }

    /// Gives up all of its questions.
    pub fn end_questions(&mut self, wire: &mut Wire, why: Ending) {
        for ticket in self.approvals.take_where(|_| true) {
            Self::give_up(wire, ticket, why.message());
        }
    }

    /// How many of its calls are kept open for their answers.
    pub fn open_dialogs(&self) -> usize {
        self.approvals.dialogs()
    }

    /// When its next dialog lapses.
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.approvals.next_expiry()
    }

    /// Withdraws the ticket's dialog, if it has one, and fails the call that waits for it.
    fn give_up(wire: &mut Wire, ticket: Ticket, message: &str) {
        if let Some(caller) = ticket.waiting {
            wire.withdraw_question(&caller, &ticket.key);
            wire.fail(&caller, message);
        }
    }
}
