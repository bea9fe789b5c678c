//! How much of a result a host passes on to its model. `tests/hosts` measures the limits of those
//! with a command line.

use serde_json::Value;

/// The size at which a host cuts a result. Sizes are in bytes, which is on the safe side for a host
/// that counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultLimit {
    size: usize,
    passes_on: Copies,
}

/// Which copies of a result a host passes on to its model, and so counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Copies {
    /// It passes on the structured content.
    Json,
    /// It passes on the text blocks.
    TextBlocks,
    /// It passes on the structured content, and the text blocks as strings within JSON.
    Both,
}

/// The bytes that are kept free for what the protocol and the host put around a result.
const WRAPPING: usize = 600;

/// Arguments that a host adds to every tool. Gemini CLI offers this one to its model, and forwards
/// it.
pub const ADDED_BY_HOSTS: [&str; 1] = ["wait_for_previous"];

impl ResultLimit {
    /// A limit on the size of the structured content alone.
    pub fn for_json(size: usize) -> Self {
        Self {
            size,
            passes_on: Copies::Json,
        }
    }

    /// Looks up a host's limit by the `clientInfo` that it sent. Returns `None` if no limit is
    /// known.
    pub fn of_host(client_info: &Value) -> Option<Self> {
        let (limit, passes_on) = match client_info["name"].as_str()? {
            // This is Claude on the web and the desktop. Its documentation says that it puts a
            // longer result in a file.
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

    /// What is left of the limit after this piece of JSON.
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

    /// How much of the limit a piece of a result's JSON takes.
    pub fn cost(self, json: &str) -> usize {
        json.len()
            + if self.passes_on == Copies::Both {
                quoted_length(json)
            } else {
                0
            }
    }

    /// Whether a result with this preface and this JSON fits.
    pub fn holds(self, preface: &str, json: &str) -> bool {
        let of_preface = match self.passes_on {
            Copies::Json => 0,
            Copies::TextBlocks => preface.len(),
            Copies::Both => quoted_length(preface),
        };
        of_preface + self.cost(json) <= self.size
    }

    /// What is left of the limit after so many bytes of it are used.
    #[must_use]
    pub fn less_bytes(self, bytes: usize) -> Self {
        Self {
            size: self.size.saturating_sub(bytes),
            ..self
        }
    }

    /// What is left of the limit after so many characters of JSON that need no escaping.
    #[must_use]
    pub fn less_characters(self, count: usize) -> Self {
        let copies = if self.passes_on == Copies::Both { 2 } else { 1 };
        self.less_bytes(copies * count)
    }
}

/// The length of a text once it is escaped as a JSON string.
fn quoted_length(text: &str) -> usize {
    text.len()
        + text
            .bytes()
            .filter(|byte| matches!(byte, b'"' | b'\\' | b'\n' | b'\t'))
            .count()
}
