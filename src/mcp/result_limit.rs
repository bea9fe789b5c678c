//! How much of a result a host passes on to its model. `tests/hosts` measures the limits of those with a
//! command line.

use serde_json::Value;

/// Sizes are in bytes, of which no text has fewer than characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultLimit {
    size: usize,
    passes_on: Copies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Copies {
    Json,
    TextBlocks,
    /// The structured content, and the text blocks as strings within JSON.
    Both,
}

/// For what the protocol and the host put around a result.
const WRAPPING: usize = 600;

/// Arguments that a host adds to every tool. Gemini CLI offers this one to its model, and forwards it.
pub const ADDED_BY_HOSTS: [&str; 1] = ["wait_for_previous"];

impl ResultLimit {
    pub fn for_json(size: usize) -> Self {
        Self {
            size,
            passes_on: Copies::Json,
        }
    }

    /// `None` for a client of which no limit is known.
    pub fn of_host(client_info: &Value) -> Option<Self> {
        let (limit, passes_on) = match client_info["name"].as_str()? {
            // This is Claude on the web and the desktop. Its documentation says that it puts a longer result in a file.
            "claude-ai" => (150_000, Copies::TextBlocks),
            "claude-code" => (50_000, Copies::Json),
            "codex-mcp-client" => (40_000, Copies::Both),
            "gemini-cli-mcp-client" => (39_959, Copies::TextBlocks),
            _ => return None,
        };
        Some(Self {
            size: limit - WRAPPING,
            passes_on,
        })
    }

    #[must_use]
    pub fn less(self, json: &str) -> Self {
        Self {
            size: self.size.saturating_sub(self.cost(json)),
            ..self
        }
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// What a piece of a result's JSON takes of it.
    pub fn cost(self, json: &str) -> usize {
        json.len()
            + if self.passes_on == Copies::Both {
                quoted_length(json)
            } else {
                0
            }
    }

    pub fn holds(self, preface: &str, json: &str) -> bool {
        let of_preface = match self.passes_on {
            Copies::Json => 0,
            Copies::TextBlocks => preface.len(),
            Copies::Both => quoted_length(preface),
        };
        of_preface + self.cost(json) <= self.size
    }
}

fn quoted_length(text: &str) -> usize {
    text.len()
        + text
            .bytes()
            .filter(|byte| matches!(byte, b'"' | b'\\' | b'\n' | b'\t'))
            .count()
}
