//! The cache directory. Nothing in it is synced, since a damaged file only costs time.

use super::files::{ABANDONED_AFTER, Directory};
use super::settings::SavedLogins;
use crate::machine::{FileRequest, FileResult};
use std::fs;
use std::io;

const MAX_BYTES: u64 = 512 << 20;

/// Several processes may share it, and so may other programs' files.
pub struct CacheDirectory {
    pub directory: Directory,
    /// The accounts of the settings file, whose calendars must not be saved once they have logged out.
    pub logins: Option<SavedLogins>,
}

impl CacheDirectory {
    pub fn perform(&self, request: &FileRequest) -> FileResult {
        match request {
            FileRequest::Save { name, content } => self.save(name, content, MAX_BYTES).map_or_else(
                |error| FileResult::Failed(error.to_string()),
                |()| FileResult::Done,
            ),
            other => self.directory.perform(other),
        }
    }

    fn save(&self, name: &str, content: &[u8], most_bytes: u64) -> io::Result<()> {
        let (path, account) = (
            self.directory.path(name)?,
            name.split('.').next().unwrap_or_default(),
        );
        let has_logged_out = || {
            self.logins
                .as_ref()
                .is_some_and(|logins| logins.has_lost(account))
        };
        if has_logged_out() {
            return Ok(());
        }
        self.make_room(most_bytes.saturating_sub(content.len() as u64))?;
        self.directory.draft(content)?.persist(path)?;
        // `logout` changes the settings before it clears the cache, so one of the two sees what the other has done.
        if has_logged_out() {
            self.directory.remove(name)
        } else {
            Ok(())
        }
    }

    /// Removes those of our files that were written longest ago.
    fn make_room(&self, most_bytes: u64) -> io::Result<()> {
        self.directory.remove_drafts(ABANDONED_AFTER)?;
        let ours = self
            .directory
            .list()?
            .into_iter()
            .filter(|name| name.ends_with(crate::machine::CACHE_SUFFIX));
        let describe = |name: String| {
            let facts = fs::metadata(self.directory.path(&name).ok()?).ok()?;
            Some((facts.modified().ok()?, facts.len(), name))
        };
        let mut files: Vec<_> = ours.filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, bytes, name) in files.into_iter().rev() {
            total += bytes;
            if total > most_bytes {
                self.directory.remove(&name)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, SystemTime};

    #[test]
    fn the_oldest_of_our_own_files_make_room() {
        let directory = tempfile::tempdir().unwrap();
        let cache = CacheDirectory {
            directory: Directory(directory.path().into()),
            logins: None,
        };
        for (name, second) in [
            "notes.txt",
            "b.caldav-cache",
            "a.caldav-cache",
            "c.caldav-cache",
        ]
        .into_iter()
        .zip(0..)
        {
            cache.save(name, &[0; 10], 29).unwrap();
            let file = fs::File::options()
                .write(true)
                .open(directory.path().join(name))
                .unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second))
                .unwrap();
        }
        assert_eq!(
            cache.directory.list().unwrap(),
            ["a.caldav-cache", "c.caldav-cache", "notes.txt"]
        );
    }
}
