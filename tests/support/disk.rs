//! The history or the cache directory, in memory.

use caldav_mcp::{FileRequest, FileResult};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Disk {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Nothing can be saved.
    pub full: bool,
    /// It is full when it holds so many files.
    pub most_files: Option<usize>,
    /// Nothing can be saved or removed.
    pub unwritable: bool,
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
