//! A whole MCP server on stdin and stdout, made by driving [`Server`] with threads and a channel.
//!
//! ```sh
//! export CALDAV_URL=https://dav.example.com/ CALDAV_USERNAME=alice CALDAV_PASSWORD=secret
//! cargo run --example server
//! ```
//!
//! Then type these two lines:
//!
//! ```json
//! {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
//! {"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_calendars"}}
//! ```

// The lints that keep I/O out of the engine do not apply to a driver.
#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

mod support;

use caldav_mcp::{Input, Output, Server};
use std::error::Error;
use std::io::{BufRead, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;
use support::{HttpClient, now};

fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let config = support::config()?;
    let http = HttpClient::new(&config)?;
    let mut server = Server::new(config, support::seed()?)?;

    // The server stays on this thread. All that blocks runs on others, and reports here.
    let (sender, inputs) = mpsc::channel();
    let for_stdin = sender.clone();
    thread::spawn(move || read_stdin(&for_stdin));

    loop {
        // 1. Wait for an input, but no longer than the server asks.
        let input = match server.poll_timeout() {
            Some(due) => {
                let millis = u64::try_from(due.0 - now().0).unwrap_or(0);
                let received = inputs.recv_timeout(Duration::from_millis(millis));
                received.unwrap_or(Input::Timeout)
            }
            None => inputs.recv()?,
        };

        // 2. Hand it over. This never blocks.
        server.handle(now(), input);

        // 3. Do all that the server asks for.
        while let Some(output) = server.poll_output() {
            match output {
                Output::Line(line) => {
                    // If the client has gone, carry on until `Exit`, so that a write can finish.
                    if writeln!(std::io::stdout(), "{line}").is_err() {
                        sender.send(Input::Closed)?;
                    }
                }
                Output::Http(id, request) => {
                    let (http, sender) = (http.clone(), sender.clone());
                    thread::spawn(move || _ = sender.send(Input::Http(id, http.send(request))));
                }
                Output::Exit => return Ok(()),
                // The other outputs are for the history, the cache on disk and clients over HTTP,
                // none of which this example turns on.
                other => return Err(format!("This driver does not know {other:?}.").into()),
            }
        }
    }
}

/// Passes on each line from the client, and then that there are no more. Sending fails only once
/// the program is ending.
fn read_stdin(sender: &Sender<Input>) {
    for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
        _ = sender.send(Input::Line(line));
    }
    _ = sender.send(Input::Closed);
}
