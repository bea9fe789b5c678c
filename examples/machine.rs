//! Runs one reading tool with [`Machine`], outside MCP, and prints its result as JSON.
//!
//! ```sh
//! export CALDAV_URL=https://dav.example.com/ CALDAV_USERNAME=alice CALDAV_PASSWORD=secret
//! cargo run --example machine -- list_events '{"from": "today", "to": "tomorrow"}'
//! ```

// The lints that keep I/O out of the engine do not apply to a driver.
#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

mod support;

use caldav_mcp::{Machine, Step};
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;
use support::{HttpClient, now};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let tool = arguments.next().unwrap_or("list_events".to_owned());
    let json = arguments.next().unwrap_or("{}".to_owned());
    match read(&tool, &json) {
        Ok(result) => {
            println!("{result}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn read(tool: &str, arguments: &str) -> Result<String, Box<dyn Error>> {
    let config = support::config()?;
    let http = HttpClient::new(&config)?;
    let mut machine = Machine::read(config, support::seed()?, now(), tool, arguments)?;
    loop {
        match machine.poll(now()) {
            // This driver sends one request at a time. A faster one would poll again at once,
            // since the machine may have several to send.
            Step::Send(id, request) => machine.handle(id, http.send(request)),
            // No request is open, so the machine is waiting for a time, as it does before a retry.
            Step::Wait => {
                let due = machine.poll_timeout().ok_or("The machine is stuck.")?;
                let millis = u64::try_from(due.0 - now().0).unwrap_or(0);
                std::thread::sleep(Duration::from_millis(millis));
            }
            Step::Done(result) => return Ok(result?),
            other => return Err(format!("This driver does not know {other:?}.").into()),
        }
    }
}
