//! Writes the files that hold calendar text or a secret, so that only their owner can read them.
//!
//! A file is first written as a draft under a temporary name, and then renamed.

use crate::machine::{FileRequest, FileResult, Timestamp};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::{NamedTempFile, PersistError};

const DRAFT_PREFIX: &str = ".caldav-mcp-draft-";
/// The age at which a draft must be that of a process which was killed, as no save takes so long.
pub const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// A directory of private files, which several processes may share. It is made when first needed.
pub struct Directory(pub PathBuf);

impl Directory {
    /// Does one of the engine's requests.
    pub fn perform(&self, request: &FileRequest) -> FileResult {
        let result = match request {
            FileRequest::Save { name, content } => {
                self.save(name, content).map(|()| FileResult::Done)
            }
            FileRequest::Load { name } => self
                .load(name)
                .map(|found| found.map_or(FileResult::Missing, FileResult::Content)),
            FileRequest::Remove { name } => self.remove(name).map(|()| FileResult::Done),
            FileRequest::List => {
                // The directory may be read-only, which must not keep it from being listed.
                let _ = self.remove_drafts(ABANDONED_AFTER);
                self.list().map(FileResult::Names)
            }
        };
        result.unwrap_or_else(|error| FileResult::Failed(error.to_string()))
    }

    /// Writes a file as [`replace`] does.
    pub fn save(&self, name: &str, content: &[u8]) -> io::Result<()> {
        replace(&self.path(name)?, content)
    }

    /// Writes a draft, which has mode 0600 and a name that [`Self::list`] leaves out.
    pub fn draft(&self, content: &[u8]) -> io::Result<NamedTempFile> {
        create_private_directory(&self.0)?;
        // tempfile's own error would show its path.
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .tempfile_in(&self.0)
            .map_err(|error| error.kind())?;
        draft.as_file_mut().write_all(content)?;
        Ok(draft)
    }

    /// Removes the drafts that were last written at least `age` ago.
    pub fn remove_drafts(&self, age: Duration) -> io::Result<()> {
        for entry in if_found(fs::read_dir(&self.0))?.into_iter().flatten() {
            let entry = entry?;
            if !is_draft(&entry) {
                continue;
            }
            let written = if_found(entry.metadata().and_then(|metadata| metadata.modified()))?;
            if written.is_some_and(|then| then.elapsed().unwrap_or_default() >= age) {
                if_found(fs::remove_file(entry.path()))?;
            }
        }
        Ok(())
    }

    /// Waits until no other process holds the lock of that name, and holds it until the file that
    /// it gives is dropped.
    pub fn lock(&self, name: &str) -> io::Result<File> {
        create_private_directory(&self.0)?;
        let file = private_options()
            .create(true)
            .append(true)
            .read(true)
            .open(self.0.join(name))?;
        file.lock().map(|()| file)
    }

    /// The content of a file, or `None` if there is no such file.
    pub fn load(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        if_found(fs::read(self.path(name)?))
    }

    /// Removes a file if it is there. That is not synced to disk, since thousands may go at once
    /// and a file that a power cut brings back does no harm.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        if_found(fs::remove_file(self.path(name)?)).map(drop)
    }

    /// The plain names of the files, sorted.
    pub fn list(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in if_found(fs::read_dir(&self.0))?.into_iter().flatten() {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_str()
                && is_plain(name)
                && entry.path().is_file()
            {
                names.push(name.to_owned());
            }
        }
        names.sort();
        Ok(names)
    }

    /// The path of a file. It fails for a name that could lead out of the directory.
    pub fn path(&self, name: &str) -> io::Result<PathBuf> {
        if is_plain(name) {
            Ok(self.0.join(name))
        } else {
            Err(io::Error::other("not a plain file name"))
        }
    }
}

/// Writes a file with mode 0600. It is there whole or not at all, even after a power cut.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    write_durably(path, content, |draft| draft.persist(path))
}

/// Writes a file as [`replace`] does, but fails if there is one already.
pub fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    write_durably(path, content, |draft| draft.persist_noclobber(path))
}

/// Syncs a draft beside `path` to disk, has `rename` put it there, and syncs its new name.
fn write_durably(
    path: &Path,
    content: &[u8],
    rename: impl FnOnce(NamedTempFile) -> Result<File, PersistError>,
) -> io::Result<()> {
    let directory = Directory(path.with_file_name(""));
    let draft = directory.draft(content)?;
    draft.as_file().sync_all()?;
    rename(draft)?;
    sync_directory(&directory.0)
}

/// Whether it is a file that other users may read. Windows has no mode to tell that by.
pub fn is_exposed(path: &Path) -> bool {
    cfg_select! {
        unix => fs::metadata(path).is_ok_and(|facts| facts.is_file() && facts.mode() & 0o044 != 0),
        _ => { let _ = path; false }
    }
}

/// Whether other users may write to it. Windows has no mode to tell that by.
pub fn is_writable_by_others(path: &Path) -> bool {
    cfg_select! {
        unix => fs::metadata(path).is_ok_and(|facts| facts.mode() & 0o022 != 0),
        _ => { let _ = path; false }
    }
}

/// Creates a file with a new name such as `20270104T080000Z-1a2b3c4d5e6f7a8b.jsonl`.
pub fn create_trace_file(directory: &Path, now: Timestamp) -> io::Result<File> {
    create_private_directory(directory)?;
    let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
    let name = format!("{}-{random:016x}.jsonl", now.instant().compact());
    create_private_file(&directory.join(name))
}

/// Whether a file is one of our drafts. Those that 0.2.0 left have tempfile's own prefix, as other
/// programs' files do, so they are known by their first bytes.
fn is_draft(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().into_owned();
    let begins_like_ours = || {
        let mut head = Vec::new();
        File::open(entry.path())
            .and_then(|file| file.take(32).read_to_end(&mut head))
            .is_ok()
            && memchr::memmem::find(&head, b"caldav-mcp").is_some()
    };
    name.starts_with(DRAFT_PREFIX)
        || (name.starts_with(".tmp") && entry.path().is_file() && begins_like_ours())
}

/// Whether a name has no path in it, and is not hidden.
fn is_plain(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(is_allowed)
}

/// Turns the error for a missing file into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Creates a directory and any missing ones above it, with mode 0700.
fn create_private_directory(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path
        .ancestors()
        .take_while(|ancestor| !ancestor.exists())
        .count();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(&path)?;
    for parent in path.ancestors().skip(1).take(missing) {
        sync_directory(parent)?;
    }
    Ok(())
}

fn create_private_file(path: &Path) -> io::Result<File> {
    private_options().write(true).create_new(true).open(path)
}

/// The options under which a new file gets mode 0600.
fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options
}

/// Makes the new names in a directory survive a power cut. Windows has no call for that.
fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_directory_appears_with_the_first_file_and_both_are_private() {
        let parent = tempfile::tempdir().unwrap();
        let history = Directory(parent.path().join("state/history"));
        assert_eq!(
            history.perform(&FileRequest::List),
            FileResult::Names(Vec::new())
        );
        assert_eq!(
            history.perform(&FileRequest::Load {
                name: "a.ics".into()
            }),
            FileResult::Missing
        );
        assert_eq!(
            history.perform(&FileRequest::Remove {
                name: "a.ics".into()
            }),
            FileResult::Done
        );
        assert!(!history.0.exists());

        for (name, content) in [
            ("b.ics", "old"),
            ("a.ics", "other"),
            ("b.ics", "new"),
            ("c.ics", "gone"),
        ] {
            history.save(name, content.as_bytes()).unwrap();
        }
        history.remove("c.ics").unwrap();
        assert_eq!(history.load("b.ics").unwrap().unwrap(), b"new");
        assert_eq!(history.list().unwrap(), ["a.ics", "b.ics"]);
        #[cfg(unix)]
        for (path, mode) in [(history.0.clone(), 0o700), (history.0.join("b.ics"), 0o600)] {
            assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, mode);
        }
    }

    #[test]
    fn only_plain_names_are_used() {
        let parent = tempfile::tempdir().unwrap();
        let history = Directory(parent.path().join("history"));
        for name in ["", "..", "../outside", "a/b", "a\\b", "C:a", ".hidden"] {
            assert!(
                history.save(name, b"x").is_err()
                    && history.load(name).is_err()
                    && history.remove(name).is_err()
            );
        }
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_listing_removes_the_drafts_of_killed_processes_and_no_other_file() {
        let directory = tempfile::tempdir().unwrap();
        let history = Directory(directory.path().into());
        let [old, _recent] = [(); 2].map(|()| history.draft(b"BEGIN:VCALENDAR").unwrap());
        old.as_file()
            .set_modified(std::time::SystemTime::UNIX_EPOCH)
            .unwrap();
        let foreign = NamedTempFile::new_in(&directory).unwrap();
        foreign
            .as_file()
            .set_modified(std::time::SystemTime::UNIX_EPOCH)
            .unwrap();
        history.perform(&FileRequest::List);
        assert_eq!(
            (
                old.path().exists(),
                fs::read_dir(&directory).unwrap().count()
            ),
            (false, 2)
        );
    }

    #[test]
    fn a_failed_save_leaves_no_draft() {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("taken")).unwrap();
        assert!(
            Directory(directory.path().into())
                .save("taken", b"x")
                .is_err()
        );
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }
}
