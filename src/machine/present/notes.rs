//! The remarks that go with a result.

use crate::config::Reader;
use std::cell::RefCell;

/// One remark, in whole sentences. It never holds a stranger's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

/// What a note is for, which decides who gets to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// It says that something is missing, was guessed or has happened. Every reader needs that.
    Fact,
    /// It tells a model how to call the tool, such as which argument would show more.
    Usage,
}

impl Note {
    /// A note of the kind that every reader gets.
    pub fn fact(text: impl Into<String>) -> Self {
        Self {
            kind: NoteKind::Fact,
            text: text.into(),
        }
    }

    /// Whether that reader has a use for the note.
    pub fn is_for(&self, reader: Reader) -> bool {
        self.kind == NoteKind::Fact || reader == Reader::Model
    }
}

/// The notes that a call has gathered so far, in order and each once.
#[derive(Default)]
pub struct Notes(RefCell<Vec<Note>>);

impl Notes {
    /// Adds a note, unless it is there already.
    pub fn add(&self, note: Note) {
        let mut notes = self.0.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Takes all notes out.
    pub fn take(&self) -> Vec<Note> {
        self.0.take()
    }

    /// The sum of what `cost_of` gives for the text of each note.
    pub fn cost(&self, cost_of: impl Fn(&str) -> usize) -> usize {
        self.0.borrow().iter().map(|note| cost_of(&note.text)).sum()
    }
}
