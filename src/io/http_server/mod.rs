//! The event loop for Streamable HTTP. It moves bytes and checks the token; the rules are in `mcp` and the engine.

mod connections;
mod exchange;
mod token;

use super::driver::Driver;
use super::{Fatal, Settings, terminal};
use crate::machine::{Input, Output};
use crate::mcp::{AccessRules, ENDPOINT};
use connections::Connections;
use exchange::Router;
use smol::LocalExecutor;
use smol::channel::{self, Receiver};
use smol::future::{self, FutureExt};
use smol::net::TcpListener;
use std::rc::Rc;
use token::BearerToken;

/// Serves until a signal has come and no write is under way.
pub fn serve(mut settings: Settings, address: &str) -> Result<(), Fatal> {
    let token = BearerToken::new(std::mem::replace(&mut settings.http_token, Ok(None))?)?;
    let gate = AccessRules::new(settings.http_hosts.as_deref().unwrap_or_default()).map_err(|place| {
        Fatal(format!(
            "Item {place} of CALDAV_HTTP_HOSTS is not a host name. List names such as calendar.example.com, \
             with commas between them and without a scheme, port or wildcard."
        ))
    })?;
    let unusable = |error| {
        Fatal(format!(
            "Cannot listen on the address of --http: {error}. Give a free one, such as 127.0.0.1:8765."
        ))
    };
    let listener = smol::block_on(TcpListener::bind(address)).map_err(unusable)?;
    let bound = listener.local_addr().map_err(unusable)?;

    // It needs no bound, since each connection has one request at a time.
    let (inputs, next_input) = channel::unbounded();
    let answers = inputs.clone();
    // Sending fails only once the engine has stopped.
    let mut driver = Driver::start(settings, move |input| _ = answers.try_send(input))?;
    driver.close_on_signals(|| false)?;
    terminal::warn(&format!("caldav-mcp is serving http://{bound}{ENDPOINT}"));
    if !bound.ip().is_loopback() {
        terminal::warn("That is plain HTTP beyond loopback. Let only a proxy with TLS reach it.");
    }

    let switchboard = Rc::new(Router::new(token, gate, inputs));
    let executor = LocalExecutor::new();
    let mut connections = Connections::new(&executor, Rc::clone(&switchboard));
    smol::block_on(executor.run(async {
        run_engine(&mut driver, &next_input, &switchboard)
            .or(connections.accept_from(listener))
            .await;
        switchboard.close();
        connections.finish().await;
    }));
    driver.finish();
    Ok(())
}

async fn run_engine(driver: &mut Driver, inputs: &Receiver<Input>, switchboard: &Router) {
    while !driver.has_exited {
        let input = driver.next_input(inputs).await;
        for output in driver.handle_for_any_client(input) {
            if let Output::ClientResponse(stream, part) = output {
                switchboard.deliver(stream, part);
            }
        }
        // So that an answer leaves before the next call is worked on.
        future::yield_now().await;
    }
}
