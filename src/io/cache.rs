//! The cache directory. Its files are not synced to disk, since a damaged one only costs time.

use super::files::{ABANDONED_AFTER, Directory};
use super::settings::SavedLogins;
use crate::machine::{CACHE_SUFFIX, FileRequest, FileResult};
use std::fs;
use std::io;

/// The most that our files in the directory may take together.
const MAX_BYTES: u64 = 512 << 20;

/// Keeps the cache within its size. Several processes may share the directory, and it may hold
/// other programs' files too.
pub struct CacheDirectory {
    pub directory: Directory,
    /// The accounts of the settings file. Nothing is saved for one that has since logged out.
    pub logins: Option<SavedLogins>,
}

impl CacheDirectory {
    /// Does one of the engine's requests.
    pub fn perform(&self, request: &FileRequest) -> FileResult {
        match request {
            FileRequest::Save { name, content } => match self.save(name, content, MAX_BYTES) {
                Ok(()) => FileResult::Done,
                Err(error) => FileResult::Failed(error.to_string()),
            },
            other => self.directory.perform(other),
        }
    }

    fn save(&self, name: &str, content: &[u8], max_bytes: u64) -> io::Result<()> {
        let path = self.directory.path(name)?;
        if self.has_logged_out(name) {
            return Ok(());
        }
        self.shrink_to(max_bytes.saturating_sub(content.len() as u64))?;
        self.directory.draft(content)?.persist(path)?;
        // `logout` changes the settings before it clears the cache. So either it finds this file,
        // or this second look finds its change.
        if self.has_logged_out(name) {
            self.directory.remove(name)?;
        }
        Ok(())
    }

    /// Whether the account with whose name a file's name begins has logged out.
    fn has_logged_out(&self, file: &str) -> bool {
        let account = file.split('.').next().unwrap_or_default();
        let logins = self.logins.as_ref();
        logins.is_some_and(|logins| logins.has_lost(account))
    }

    /// Removes those of our files that were written longest ago, until the rest fit.
    fn shrink_to(&self, max_bytes: u64) -> io::Result<()> {
        self.directory.remove_drafts(ABANDONED_AFTER)?;
        let mut files = Vec::new();
        for name in self.directory.list()? {
            // Another process may have removed the file since the listing.
            if name.ends_with(CACHE_SUFFIX)
                && let Ok(metadata) = fs::metadata(self.directory.path(&name)?)
                && let Ok(written) = metadata.modified()
            {
                files.push((written, metadata.len(), name));
            }
        }
        files.sort();
        let mut total = 0;
        for (_, bytes, name) in files.into_iter().rev() {
            total += bytes;
            if total > max_bytes {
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
