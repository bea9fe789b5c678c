//! The last step of every call that succeeds: its result is fitted to the host, and serialised.
//!
//! Pages and busy time have ended early enough by themselves. What is left to shorten here is one
//! long entry, or a list that has no cursor.

use super::fence::Fence;
use super::notes::Note;
use super::shortening::{Shortener, largest_fitting};
use super::{Depth, EntryView};
use crate::config::Reader;
use crate::machine::error::{Result, ToolError};
use crate::mcp::{Object, ResultLimit};
use serde::Serialize;
use serde_with::skip_serializing_none;

/// No text is cut to fewer characters than this.
const SHORTEST_TEXT: usize = 40;
/// Lists lose items only when no text is longer than this.
const SHORT_TEXT: usize = 300;

/// What a tool returns.
pub trait ToolResult: Clone + Serialize + 'static {
    /// Cuts the texts and lists that can be long. Ids, and lists whose every item a cursor or a
    /// count vouches for, must stay whole.
    fn shorten(&mut self, _shortener: &mut Shortener) {}

    /// The entry whose text is to go ahead of the JSON, with the fence to put it in.
    fn fenced_entry(&self) -> Option<(&EntryView, Fence)> {
        None
    }
}

/// The result of any tool, so that one list can hold tools with different results.
pub trait AnyResult {
    /// Serialises the result with the fields that all results share, cut to any `depth` given.
    fn render(&self, common: &CommonFields, depth: Option<Depth>) -> Result<Rendered>;
}

/// The fields that the engine adds to a tool's own.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize)]
pub struct CommonFields {
    untrusted: Option<bool>,
    source: Option<&'static str>,
    change_id: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

/// A result with all that goes with it, ready to be rendered.
pub struct Reply {
    pub result: Box<dyn AnyResult>,
    /// Whether the result holds text that somebody else may have written.
    pub is_untrusted: bool,
    /// The id under which the history keeps the change, if one was made.
    pub change_id: Option<String>,
    pub notes: Vec<Note>,
}

/// A result as it is sent.
pub struct Rendered {
    /// The block of text that goes ahead of the JSON, if there is one.
    pub preface: Option<String>,
    pub json: Object,
}

impl Reply {
    /// Renders the reply for that reader, with as much of each text and list as the limit allows.
    pub fn render(self, reader: Reader, limit: Option<ResultLimit>) -> Result<Rendered> {
        let notes = self.notes.into_iter().filter(|note| note.is_for(reader));
        let common = CommonFields {
            untrusted: self.is_untrusted.then_some(true),
            source: self.is_untrusted.then_some("caldav"),
            change_id: self.change_id,
            notes: notes.map(|note| note.text).collect(),
        };
        let whole = self.result.render(&common, None)?;
        let Some(limit) = limit.filter(|&limit| !whole.fits(limit)) else {
            return Ok(whole);
        };
        let at_step = |step| self.result.render(&common, Some(depth_at(step, limit)));
        let last_step = SHORT_TEXT + 2 * limit.size();
        at_step(largest_fitting(0, last_step, |step| {
            at_step(step).is_ok_and(|rendered| rendered.fits(limit))
        }))
    }
}

/// Orders the ways to shorten a result, from the shortest at step 0. First the texts grow to a
/// short length, then the lists grow, and then the texts again.
fn depth_at(step: usize, limit: ResultLimit) -> Depth {
    let short_text = (SHORTEST_TEXT + step).min(SHORT_TEXT);
    Depth {
        characters: short_text + step.saturating_sub(SHORT_TEXT + limit.size()),
        items: 1 + step.saturating_sub(SHORT_TEXT),
        skipped: 0,
    }
}

impl Rendered {
    fn fits(&self, limit: ResultLimit) -> bool {
        let preface = self.preface.as_deref().unwrap_or_default();
        limit.holds(preface, self.json.as_str())
    }
}

impl<R: ToolResult> AnyResult for R {
    fn render(&self, common: &CommonFields, depth: Option<Depth>) -> Result<Rendered> {
        let mut common = common.clone();
        let Some(depth) = depth else {
            return serialise(self, common);
        };
        let (mut result, mut shortener) = (self.clone(), Shortener::new(depth));
        result.shorten(&mut shortener);
        shortener.list("notes", &mut common.notes);
        common.notes.extend(shortener.notes());
        serialise(&result, common)
    }
}

fn serialise<R: ToolResult>(result: &R, mut common: CommonFields) -> Result<Rendered> {
    #[derive(Serialize)]
    struct Whole<'a, R> {
        #[serde(flatten)]
        result: &'a R,
        #[serde(flatten)]
        common: CommonFields,
    }

    let mut preface = None;
    if let Some((entry, fence)) = result.fenced_entry() {
        preface = Some(fence.around(entry));
        common.notes.extend(fence.note_on_reading_on(entry));
    }
    let json = Object::of(&Whole { result, common }).ok_or_else(ToolError::bug)?;
    Ok(Rendered { preface, json })
}
