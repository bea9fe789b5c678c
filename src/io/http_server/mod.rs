//! The event loop that serves MCP over Streamable HTTP.
//!
//! It only moves bytes and checks the static token. The rules are in `mcp`, `oauth` and the engine.

mod connections;
mod exchange;
mod sign_in;
mod token;

pub use sign_in::{max_access, public_url, redirects};

use super::driver::Driver;
use super::{Fatal, Settings, terminal};
use crate::config::{ConfigError, Values};
use crate::machine::{Input, Output};
use crate::mcp::{AccessRules, ENDPOINT};
use crate::message::message;
use crate::oauth::PublicUrl;
use crate::setting::Setting;
use connections::Connections;
use exchange::Router;
use sign_in::SignIn;
use smol::LocalExecutor;
use smol::channel::{self, Receiver};
use smol::future::{self, FutureExt};
use smol::net::TcpListener;
use std::rc::Rc;
use token::BearerToken;

/// Serves until a signal has come and no write is under way.
pub fn serve(settings: Settings, address: &str) -> Result<(), Fatal> {
    let values = &settings.global;
    let token = BearerToken::from_values(values).map_err(Fatal::within(values))?;
    let mut rules = access_rules(values).map_err(Fatal::within(values))?;
    let url = public_url(values)?;
    rules.allow(url.as_ref().and_then(PublicUrl::host));
    let sign_in = url.clone().map(|url| SignIn::new(&settings, url));
    let sign_in = sign_in.transpose()?;
    let unusable = |error| {
        Fatal(format!(
            "Cannot listen on the address of --http: {error}. Give a free one, such as \
             127.0.0.1:8765."
        ))
    };
    let listener = smol::block_on(TcpListener::bind(address)).map_err(unusable)?;
    let bound = listener.local_addr().map_err(unusable)?;

    // The channel needs no bound, since each connection has one request at a time.
    let (inputs, next_input) = channel::unbounded();
    let answers = inputs.clone();
    // Sending fails only once the engine has stopped.
    let mut driver = Driver::start(settings, move |input| _ = answers.try_send(input))?;
    driver.close_on_signals(|| false)?;
    terminal::warn(&format!("caldav-mcp is serving http://{bound}{ENDPOINT}"));
    if let Some(url) = url {
        terminal::warn(&format!(
            "Assistants can sign in at {} with a code from `caldav-mcp pair`.",
            url.resource()
        ));
    }
    if !bound.ip().is_loopback() {
        terminal::warn("That is plain HTTP beyond loopback. Let only a proxy with TLS reach it.");
    }

    let router = Rc::new(Router::new(token, sign_in, rules, inputs));
    let executor = LocalExecutor::new();
    let mut connections = Connections::new(&executor, Rc::clone(&router));
    smol::block_on(executor.run(async {
        run_engine(&mut driver, &next_input, &router)
            .or(connections.accept_from(listener))
            .await;
        router.close();
        connections.finish().await;
    }));
    driver.finish();
    Ok(())
}

/// Reads the names under which clients may reach the server.
fn access_rules(values: &Values) -> Result<AccessRules, ConfigError> {
    let setting = Setting::HttpHosts;
    let name = values.naming().name_of(setting);
    AccessRules::new(&values.items(setting), name).map_err(|number| {
        let fault = message!(
            format!("Item {number} of "),
            setting,
            " is not a host name. List names such as calendar.example.com, with commas between \
             them and without a scheme, port or wildcard."
        );
        ConfigError::new(setting, fault)
    })
}

/// Feeds the engine until it exits, and hands its responses to the router.
async fn run_engine(driver: &mut Driver, inputs: &Receiver<Input>, router: &Router) {
    while !driver.has_exited {
        let input = driver.next_input(inputs).await;
        for output in driver.handle_for_any_client(input) {
            if let Output::ClientResponse(stream, part) = output {
                router.deliver(stream, part);
            }
        }
        // This lets an answer leave before the next call is worked on.
        future::yield_now().await;
    }
}
