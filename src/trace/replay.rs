//! Feeds a trace's inputs to a fresh [`Server`] and compares the outputs.

use super::format::{Reader, TraceError, VERSION};
use crate::calendar::iana;
use crate::machine::{Output, Server};
use serde_json::{Value, json};
use std::fmt;

/// Runs a trace again, with no network, clock or file, and stops at the first output that differs.
///
/// `trace` is the content of a file that `CALDAV_TRACE` recorded.
///
/// # Errors
///
/// The text is not a trace, has a newer format, or is damaged before its last line.
pub fn replay(trace: &[u8]) -> Result<Replay, TraceError> {
    let (header, mut reader) = Reader::open(trace)?;
    let mut server = Server::new(header.config, header.seed)
        .map_err(|error| TraceError(format!("The trace's settings are refused by caldav-mcp {VERSION}: {error}")))?;
    let (mut steps, mut difference) = (0, None);
    while difference.is_none()
        && let Some(step) = reader.next_step()?
    {
        steps += 1;
        server.handle(step.at, step.input);
        let actual: Vec<_> = std::iter::from_fn(|| server.poll_output()).collect();
        difference = step.outputs.and_then(|expected| first_difference(&expected, &actual));
    }
    Ok(Replay { version: header.version, zones: header.zones, steps, is_cut_short: reader.is_cut_short, difference })
}

/// What [`replay`] found. Its `Display` is a report for a person, and may quote calendar text.
#[derive(Clone, Debug)]
pub struct Replay {
    version: String,
    zones: String,
    steps: usize,
    is_cut_short: bool,
    difference: Option<Difference>,
}

impl Replay {
    /// Whether every recorded output came again.
    pub fn is_exact(&self) -> bool {
        self.difference.is_none()
    }

    /// How many inputs were fed. If the replay is not exact, the last of them is the one that differs.
    pub fn steps(&self) -> usize {
        self.steps
    }
}

#[derive(Clone, Debug)]
struct Difference {
    expected: String,
    actual: String,
}

fn first_difference(expected: &[Output], actual: &[Output]) -> Option<Difference> {
    (0..expected.len().max(actual.len()))
        .filter(|&index| expected.get(index) != actual.get(index))
        .map(|index| Difference { expected: comparable(expected.get(index)), actual: comparable(actual.get(index)) })
        .find(|difference| difference.expected != difference.actual)
}

/// An output as text, less the version in `serverInfo`, so that a trace outlives a release.
fn comparable(output: Option<&Output>) -> String {
    match output {
        None => "(no further output)".to_owned(),
        Some(Output::Line(line)) => without_server_version(line).unwrap_or_else(|| line.clone()),
        Some(other) => json!(other).to_string(),
    }
}

fn without_server_version(line: &str) -> Option<String> {
    let mut message: Value = serde_json::from_str(line).ok()?;
    let place = ["/result/serverInfo/version", "/result/_meta/io.modelcontextprotocol~1serverInfo/version"]
        .into_iter()
        .find(|place| message.pointer(place).is_some())?;
    *message.pointer_mut(place)? = "*".into();
    Some(message.to_string())
}

impl fmt::Display for Replay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, zones, steps, .. } = self;
        if version != VERSION {
            writeln!(formatter, "Recorded by caldav-mcp {version}; this is {VERSION}.")?;
        }
        if zones != iana::RELEASE {
            writeln!(formatter, "Recorded with zone database {zones}; this is {}.", iana::RELEASE)?;
        }
        match &self.difference {
            Some(Difference { expected, actual }) => {
                let shared = expected.chars().zip(actual.chars()).take_while(|(left, right)| left == right).count();
                writeln!(formatter, "Step {steps} differs (line {} of the trace).", 2 * steps + 1)?;
                writeln!(formatter, "  expected: {}", excerpt(expected, shared))?;
                write!(formatter, "  actual:   {}", excerpt(actual, shared))
            }
            None if self.is_cut_short => {
                write!(formatter, "The trace is cut short after step {steps}. It replays exactly up to the cut.")
            }
            None => write!(formatter, "All {steps} steps replay exactly."),
        }
    }
}

/// The characters around `position`. One output can be megabytes long.
pub(super) fn excerpt(text: &str, position: usize) -> String {
    const REACH: usize = 120;
    let start = position.saturating_sub(REACH);
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(position - start + REACH).collect();
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", ellipsis(start > 0), ellipsis(rest.next().is_some()))
}
