//! One discovery for many calls.

use super::explorer::discover;
use super::state::Attempt;
use super::{Channel, Discovery};
use crate::machine::error::Result;
use crate::machine::runtime::LockKey;
use std::rc::Rc;

const KEPT_MILLIS: i64 = 5 * 60_000;

/// Calls that overlap share one discovery, even a failed one. A later call reuses only a success, unless `afresh`.
pub async fn discovery(channel: Channel<'_>, began: u64, afresh: bool) -> Result<Rc<Discovery>> {
    let Channel { account, port } = channel;
    let known = || {
        let attempt = account.last_attempt.borrow();
        let Attempt { outcome, at, tick } = attempt.as_ref()?;
        let is_whole = outcome.as_ref().is_ok_and(|found| !found.gaps.iter().any(|gap| gap.is_transient));
        let is_current = is_whole && !afresh && port.now() < at.plus_millis(KEPT_MILLIS);
        (is_current || *tick > began).then(|| outcome.clone())
    };
    if let Some(outcome) = known() {
        return outcome;
    }
    let _lock = port.lock(&[LockKey::Discovery(account.config.name.clone())]).await?;
    if let Some(outcome) = known() {
        return outcome;
    }
    let outcome = discover(channel).await.map(Rc::new);
    account.last_attempt.replace(Some(Attempt {
        outcome: outcome.clone(),
        at: port.now(),
        tick: port.runtime.tick.get(),
    }));
    outcome
}
