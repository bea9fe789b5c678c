//! The history or the cache directory, in memory.

use caldav_mcp::{FileRequest, FileResult};
use std::collections::BTreeMap;

/// A directory whose failures a test can switch on.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Whether every save fails.
    pub full: bool,
    /// If set, saving fails once the directory holds this many files.
    pub most_files: Option<usize>,
    /// Whether every save and every removal fails.
    pub unwritable: bool,
    /// How many saves have succeeded.
    pub saves: usize,
}

impl Disk {
    pub fn perform(&mut self, request: &FileRequest) -> FileResult {
        match request {
            FileRequest::Save { .. } | FileRequest::Remove { .. } if self.unwritable => {
                FileResult::Failed("Permission denied".to_owned())
            }
            FileRequest::Save { .. }
                if self.full || self.most_files.is_some_and(|most| self.files.len() >= most) =>
            {
                FileResult::Failed("No space left on device".to_owned())
            }
            FileRequest::Save { name, content } => {
                self.saves += 1;
                self.files.insert(name.clone(), content.clone());
                FileResult::Done
            }
            FileRequest::Remove { name } => {
                self.files.remove(name);
                FileResult::Done
            }
            FileRequest::Load { name } => self
                .files
                .get(name)
                .cloned()
                .map_or(FileResult::Missing, FileResult::Content),
            FileRequest::List => FileResult::Names(self.files.keys().cloned().collect()),
            _ => unreachable!("{request:?} needs a setting that no test makes"),
        }
    }
}
