//! The rows that `check` prints, each with the verdict on one step.

use crate::config::Config;
use crate::io::{Fatal, terminal};
use crate::message::Message;
use crate::setting::AccountId;

/// How a test came out, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    /// Nothing is wrong, but the user may want to know.
    Note,
    Warning,
    Failed,
}

/// Prints rows, and keeps the worst verdict among them.
pub struct Report<'a> {
    pub config: &'a Config,
    /// The account that the rows are about, if they are about one.
    account: Option<&'a AccountId>,
    pub worst: Verdict,
}

impl<'a> Report<'a> {
    pub fn new(config: &'a Config, account: Option<&'a AccountId>) -> Self {
        Self {
            config,
            account,
            worst: Verdict::Passed,
        }
    }

    /// Counts a verdict whose row is printed elsewhere.
    pub fn include(&mut self, verdict: Verdict) {
        self.worst = self.worst.max(verdict);
    }

    pub fn row(
        &mut self,
        verdict: Verdict,
        step: &str,
        detail: impl Into<Message>,
    ) -> Result<(), Fatal> {
        self.include(verdict);
        let label = match verdict {
            Verdict::Passed => "ok",
            Verdict::Note => "note",
            Verdict::Warning => "WARN",
            Verdict::Failed => "FAILED",
        };
        let detail = match self.account {
            Some(account) => detail.into().in_account(account),
            None => detail.into(),
        };
        terminal::print(&format!(
            "{label:<7}{step}: {}",
            self.config.render(&detail)
        ))
    }
}
