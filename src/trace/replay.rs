//! Feeds a trace's inputs to a fresh [`Server`] and compares the outputs.

use super::effects;
use super::format::{Header, Reader, TraceError, VERSION};
use crate::calendar::iana;
use crate::machine::{Output, Server};
use crate::mcp::ResponsePart;
use serde_json::{Value, json};
use std::fmt;

/// Runs a trace again, with no network, clock or file, and stops at the first effect that differs.
///
/// `trace` is the content of a file that `CALDAV_TRACE` recorded.
///
/// # Errors
///
/// The text is not a trace, has a newer format, or is damaged before its last line.
pub fn replay(trace: &[u8]) -> Result<Replay, TraceError> {
    let (header, mut reader) = Reader::open(trace)?;
    let mut server = Server::new(header.config.clone(), header.seed).map_err(|error| {
        TraceError(format!(
            "The trace's settings are refused by caldav-mcp {VERSION}: {error}"
        ))
    })?;
    let (mut steps, mut in_output, mut in_effect) = (0, None, None);
    while in_effect.is_none()
        && let Some(step) = reader.next_step()?
    {
        steps += 1;
        server.handle(step.at, step.input);
        let actual: Vec<_> = std::iter::from_fn(|| server.poll_output()).collect();
        let Some(expected) = step.outputs else {
            continue;
        };
        in_output =
            in_output.or_else(|| first_difference(steps, &expected, &actual, all_but_the_version));
        in_effect = first_difference(steps, &expected, &actual, effects::of_line);
    }
    let Header { version, zones, .. } = header;
    Ok(Replay {
        version,
        zones,
        steps,
        is_cut_short: reader.is_cut_short,
        in_output,
        in_effect,
    })
}

/// What [`replay`] found. Its `Display` is a report for a person, and may quote calendar text.
#[derive(Clone, Debug)]
pub struct Replay {
    version: String,
    zones: String,
    steps: usize,
    is_cut_short: bool,
    /// The first output that differs in any way.
    in_output: Option<Difference>,
    /// The first output that differs in more than its wording.
    in_effect: Option<Difference>,
}

impl Replay {
    /// Whether every recorded output came again.
    pub fn is_exact(&self) -> bool {
        self.in_output.is_none()
    }

    /// Whether the same requests were made and the same data given, perhaps in other words or with
    /// more fields.
    pub fn has_same_effects(&self) -> bool {
        self.in_effect.is_none()
    }

    /// How many inputs were fed. If the replay is not exact, it counts only up to the first step
    /// that differs.
    pub fn steps(&self) -> usize {
        self.in_output
            .as_ref()
            .map_or(self.steps, |difference| difference.step)
    }

    pub(crate) fn is_success(&self) -> bool {
        self.failure().is_none()
    }

    /// The difference that fails the replay. The version that recorded a trace must give every byte
    /// again, and any other version only the same effects.
    fn failure(&self) -> Option<&Difference> {
        if self.version == VERSION {
            self.in_output.as_ref()
        } else {
            self.in_effect.as_ref()
        }
    }
}

/// An output that is not as it was recorded.
#[derive(Clone, Debug)]
struct Difference {
    step: usize,
    expected: String,
    actual: String,
}

impl fmt::Display for Difference {
    /// Shows both outputs around the first character in which they differ.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            step,
            expected,
            actual,
        } = self;
        let pairs = expected.chars().zip(actual.chars());
        let shared = pairs.take_while(|(left, right)| left == right).count();
        // After the header, each step takes one line for its input and one for its outputs.
        let line = 2 * step + 1;
        writeln!(formatter, "Step {step} differs (line {line} of the trace).")?;
        writeln!(formatter, "  expected: {}", excerpt(expected, shared))?;
        write!(formatter, "  actual:   {}", excerpt(actual, shared))
    }
}

/// Compares the outputs of one step. `comparable` reduces a message for the client to what counts,
/// given the message that was recorded in its place.
fn first_difference(
    step: usize,
    expected: &[Output],
    actual: &[Output],
    comparable: fn(&str, &str) -> String,
) -> Option<Difference> {
    let text = |output: Option<&Output>, recorded: Option<&Output>| {
        let Some(output) = output else {
            return "(no further output)".to_owned();
        };
        match (
            envelope_and_message(output),
            recorded.and_then(envelope_and_message),
        ) {
            (Some((envelope, message)), Some((_, recorded))) => {
                envelope + &comparable(message, recorded)
            }
            (Some((envelope, message)), None) => envelope + message,
            (None, _) => json!(output).to_string(),
        }
    };
    (0..expected.len().max(actual.len()))
        .map(|index| (expected.get(index), actual.get(index)))
        .filter(|(expected, actual)| expected != actual)
        .map(|(expected, actual)| Difference {
            step,
            expected: text(expected, expected),
            actual: text(actual, expected),
        })
        .find(|difference| difference.expected != difference.actual)
}

/// Splits an output that carries a message for the client into a description of its envelope, and
/// that message.
fn envelope_and_message(output: &Output) -> Option<(String, &str)> {
    match output {
        Output::Line(line) => Some((String::new(), line)),
        Output::ClientResponse(
            stream,
            part @ ResponsePart::Whole {
                status, headers, ..
            },
        ) => Some((
            format!("@{} {status} {headers:?} ", stream.0),
            part.message()?,
        )),
        Output::ClientResponse(stream, part) => Some((format!("@{} ", stream.0), part.message()?)),
        _ => None,
    }
}

/// Keeps all of a message but the version in `serverInfo`.
fn all_but_the_version(line: &str, _recorded: &str) -> String {
    without_server_version(line).unwrap_or_else(|| line.to_owned())
}

/// Blanks the version in a message's `serverInfo`. Returns `None` if it has none.
fn without_server_version(line: &str) -> Option<String> {
    let mut message: Value = serde_json::from_str(line).ok()?;
    let place = [
        "/result/serverInfo/version",
        "/result/_meta/io.modelcontextprotocol~1serverInfo/version",
    ]
    .into_iter()
    .find(|place| message.pointer(place).is_some())?;
    *message.pointer_mut(place)? = "*".into();
    Some(message.to_string())
}

impl fmt::Display for Replay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            version,
            zones,
            steps,
            ..
        } = self;
        if version != VERSION {
            writeln!(
                formatter,
                "Recorded by caldav-mcp {version}; this is {VERSION}."
            )?;
        }
        if zones != iana::RELEASE {
            writeln!(
                formatter,
                "Recorded with zone database {zones}; this is {}.",
                iana::RELEASE
            )?;
        }
        let (of_the_trace, of_the_steps) = if self.is_exact() {
            ("replays exactly", "replay exactly")
        } else {
            ("has the same effects", "have the same effects")
        };
        match self.failure() {
            Some(difference) => {
                write!(formatter, "{difference}")?;
                if version != VERSION {
                    write!(
                        formatter,
                        "\nThe trace has no answers past that. caldav-mcp {version} replays it \
                         exactly."
                    )?;
                }
                Ok(())
            }
            None if self.is_cut_short => {
                write!(
                    formatter,
                    "The trace is cut short after step {steps}. It {of_the_trace} up to the cut."
                )
            }
            None => write!(formatter, "All {steps} steps {of_the_steps}."),
        }
    }
}

/// Cuts out the characters around `position`, since one output can be megabytes long.
pub(super) fn excerpt(text: &str, position: usize) -> String {
    const REACH: usize = 120;
    let start = position.saturating_sub(REACH);
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(position - start + REACH).collect();
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    format!(
        "{}{shown}{}",
        ellipsis(start > 0),
        ellipsis(rest.next().is_some())
    )
}
