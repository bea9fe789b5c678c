//! Writes and reads the lines of a trace.

use crate::calendar::iana;
use crate::config::Config;
use crate::machine::{Input, Output, Timestamp};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The number of the format that is written. Older ones are read too.
const FORMAT: u64 = 2;
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Why a trace cannot be replayed at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TraceError(pub(super) String);

/// The one part of a header that every format keeps.
#[derive(Serialize, Deserialize)]
struct Format {
    caldav_mcp_trace: u64,
}

/// The first line of a trace, with all that is needed to build the same server again.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    #[serde(flatten)]
    format: Format,
    /// The version of the program that recorded the trace.
    pub version: String,
    /// The release of its zone database.
    pub zones: String,
    pub config: Config,
    pub seed: [u8; 32],
}

/// Any line after the header.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TraceLine<'a> {
    Input {
        at: Timestamp,
        event: Cow<'a, Input>,
    },
    Outputs(Cow<'a, [Output]>),
}

/// Builds the text of a trace. Call [`Self::input`] before each step and [`Self::outputs`] after
/// it.
pub struct Recorder {
    text: String,
}

impl Recorder {
    /// Begins a trace with its header.
    pub fn new(config: &Config, seed: [u8; 32]) -> Self {
        let mut recorder = Self {
            text: String::new(),
        };
        recorder.push(&Header {
            format: Format {
                caldav_mcp_trace: FORMAT,
            },
            version: VERSION.to_owned(),
            zones: iana::RELEASE.to_owned(),
            config: config.clone(),
            seed,
        });
        recorder
    }

    /// Records the input of a step.
    pub fn input(&mut self, now: Timestamp, input: &Input) {
        self.push(&TraceLine::Input {
            at: now,
            event: Cow::Borrowed(input),
        });
    }

    /// Records all that a step gave, even if that is nothing.
    pub fn outputs(&mut self, outputs: &[Output]) {
        self.push(&TraceLine::Outputs(Cow::Borrowed(outputs)));
    }

    /// Takes the lines that were recorded since the last call.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    fn push(&mut self, record: &impl Serialize) {
        // These types always serialise. If one did not, the reader would name this line as damaged.
        self.text += &serde_json::to_string(record).unwrap_or_else(|error| error.to_string());
        self.text.push('\n');
    }
}

/// One input of a trace, with the outputs that it gave.
pub(super) struct RecordedStep {
    pub at: Timestamp,
    pub input: Input,
    /// The outputs, or `None` if the trace ends before them.
    pub outputs: Option<Vec<Output>>,
}

/// Reads a trace one step at a time.
pub(super) struct Reader<'a> {
    rest: &'a [u8],
    line_number: usize,
    /// Whether the text ended in the middle of a line or of a step.
    pub is_cut_short: bool,
}

impl<'a> Reader<'a> {
    /// Reads the header, and returns it with a reader for the steps.
    pub fn open(trace: &'a [u8]) -> Result<(Header, Self), TraceError> {
        let mut reader = Self {
            rest: trace,
            line_number: 0,
            is_cut_short: false,
        };
        let line = reader.next_line();
        let Ok(Format {
            caldav_mcp_trace: format,
        }) = serde_json::from_slice(line)
        else {
            return Err(TraceError(
                "This is not a trace, or it ends within its first line. Set CALDAV_TRACE to a \
                 directory to record one."
                    .into(),
            ));
        };
        if format > FORMAT {
            return Err(TraceError(format!(
                "The trace has format {format}, and caldav-mcp {VERSION} reads format {FORMAT}. \
                 Use a newer caldav-mcp."
            )));
        }
        let header =
            serde_json::from_slice(line).map_err(|error| reader.damaged(&error.to_string()))?;
        Ok((header, reader))
    }

    pub fn next_step(&mut self) -> Result<Option<RecordedStep>, TraceError> {
        let (at, input) = match self.next_record()? {
            Some(TraceLine::Input { at, event }) => (at, event.into_owned()),
            Some(TraceLine::Outputs(_)) => return Err(self.damaged("outputs without an input")),
            None => return Ok(None),
        };
        let outputs = match self.next_record()? {
            Some(TraceLine::Outputs(outputs)) => Some(outputs.into_owned()),
            Some(TraceLine::Input { .. }) => {
                return Err(self.damaged("the step before it has no outputs"));
            }
            None => None,
        };
        self.is_cut_short |= outputs.is_none();
        Ok(Some(RecordedStep { at, input, outputs }))
    }

    /// Reads the next line. A broken last line counts as the end, since a crash leaves one.
    fn next_record(&mut self) -> Result<Option<TraceLine<'static>>, TraceError> {
        if self.rest.trim_ascii_start().is_empty() {
            return Ok(None);
        }
        let line = self.next_line();
        match serde_json::from_slice(line.trim_ascii_end()) {
            Ok(record) => Ok(Some(record)),
            Err(_) if !line.ends_with(b"\n") => {
                self.is_cut_short = true;
                Ok(None)
            }
            Err(error) => Err(self.damaged(&format!("unreadable at column {}", error.column()))),
        }
    }

    fn next_line(&mut self) -> &'a [u8] {
        let length = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |index| index + 1);
        let (line, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line_number += 1;
        line
    }

    fn damaged(&self, reason: &str) -> TraceError {
        let number = self.line_number;
        TraceError(format!(
            "Line {number} of the trace is damaged ({reason}). Use an unedited copy, or record \
             again."
        ))
    }
}
