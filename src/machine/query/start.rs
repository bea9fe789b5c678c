//! Beginning a call: finding the calendars of the accounts that it concerns.

use super::concern::concerned_accounts;
use super::{Call, Resources};
use crate::machine::account::{Accounts, Fetcher, SharedDiscovery};
use crate::machine::cache::Start;
use crate::machine::error::Result;
use crate::machine::runtime::Port;
use serde_json::Value;

impl Call {
    /// Runs `body` in a call on the accounts that the arguments concern, and again on all if it asks for that.
    pub async fn run<T>(
        resources: Resources,
        port: Port,
        (tool, arguments): (&str, &Value),
        rediscover: bool,
        body: impl AsyncFn(Self) -> Result<T>,
    ) -> Result<(Self, T)> {
        let (now, began) = (
            port.wall_clock().instant(),
            Start {
                tick: port.runtime.tick.get(),
                time: port.now(),
            },
        );
        let finder = SharedDiscovery {
            port: &port,
            began: began.tick,
            afresh: rediscover,
        };
        let mut concerned = concerned_accounts(&resources, finder, tool, arguments).await;
        loop {
            let accounts = match concerned.take() {
                Some(named) => Accounts::discover_named(&named, finder).await,
                None => Accounts::discover(&resources.accounts, finder).await,
            };
            if let Some(history) = &resources.history {
                let server_time = resources
                    .accounts
                    .iter()
                    .filter_map(|account| account.server_time.get())
                    .max();
                history.expiry.look_if_due(&port, server_time).await;
            }
            let call = Self::new(
                resources.clone(),
                Fetcher {
                    accounts: accounts?,
                    port: port.clone(),
                },
                now,
                began,
            );
            let outcome = body(call.clone()).await;
            if !call.needs_all_accounts.get() {
                return Ok((call, outcome?));
            }
        }
    }
}
