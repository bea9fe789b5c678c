//! Beginning a call: finding the calendars of the accounts that it concerns.

use super::concern::{Fallback, concerned_accounts};
use super::{Call, Resources};
use crate::machine::account::Fetcher;
use crate::machine::cache::Start;
use crate::machine::error::Result;
use crate::machine::runtime::Port;
use crate::machine::source::{Finder, Reuse};
use serde_json::Value;

impl Call {
    /// Runs `body` in a call on the accounts that the tool's arguments concern, and again on all
    /// accounts if it asks for that.
    pub async fn run<T>(
        resources: Resources,
        port: Port,
        arguments: &Value,
        fallback: Fallback,
        reuse: Reuse,
        body: impl AsyncFn(Self) -> Result<T>,
    ) -> Result<T> {
        let (now, began) = (port.wall_clock().instant(), Start::now(&port));
        let finder = Finder {
            port: &port,
            cache: &resources.cache,
            began: began.tick,
            reuse,
        };
        let mut concerned = concerned_accounts(&resources, finder, arguments, fallback).await;
        loop {
            let accounts = match concerned.take() {
                Some(named) => finder.search_named(&named).await,
                None => finder.search_all(&resources.accounts).await,
            };
            if let Some(history) = &resources.history {
                let all = resources.accounts.iter();
                let server_time = all.filter_map(|account| account.server_time()).max();
                history.expiry.look_if_due(&port, server_time).await;
            }
            let fetcher = Fetcher {
                accounts: accounts?,
                port: port.clone(),
            };
            let call = Self::new(resources.clone(), fetcher, now, began);
            let outcome = body(call.clone()).await;
            if call.needs_all_accounts.get() {
                continue;
            }
            return outcome.map_err(|error| call.accounts().attribute(error));
        }
    }
}
