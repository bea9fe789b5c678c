//! The file in which OAuth's grants are kept. The server and the commands all change it, one at a
//! time, and the server reads it anew for each request.

use super::files::{Directory, is_writable_by_others};
use super::settings::{Remote, Settings, UsualDirectories, path_of, warning_if_exposed};
use super::{Fatal, terminal};
use crate::oauth::{FormatError, Grants};
use crate::setting::{Setting, SettingName};
use std::fs::File;
use std::io;

const FILE: &str = "grants.json";
const LOCK_FILE: &str = ".grants.lock";

/// The directory that holds the grants.
pub struct GrantStore {
    pub directory: Directory,
    /// The setting that names the directory, for the advice in an error.
    setting: SettingName,
}

/// The stored grants, which no other process can read or change until this is dropped.
pub struct OpenGrants<'a> {
    pub grants: Grants,
    as_stored: Grants,
    store: &'a GrantStore,
    lock: File,
}

impl GrantStore {
    /// The store that the settings name, or else the one in the platform's data directory.
    ///
    /// The demo has a store of its own within that, so that whoever may try the demo does not get
    /// the real calendar later.
    pub fn of(settings: &Settings) -> Result<Self, Fatal> {
        let values = &settings.global;
        let setting = values.naming().name_of(Setting::GrantsDir);
        let usual = || Some(UsualDirectories::find().ok()?.grants);
        match path_of(Setting::GrantsDir, values).or_else(usual) {
            Some(path) => Ok(Self {
                directory: Directory(match settings.remote {
                    Remote::Demo => path.join("demo"),
                    _ => path,
                }),
                setting,
            }),
            None => Err(Fatal(format!(
                "There is no home directory to keep the grants in. Set {setting}."
            ))),
        }
    }

    /// Says in which ways other users of the machine could make tokens.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let path = &self.directory.0;
        let of_directory = is_writable_by_others(path).then(|| {
            let path = terminal::shell_word(path);
            format!("other users can replace the grants in {path}. Run: chmod 700 {path}")
        });
        of_directory
            .into_iter()
            .chain(warning_if_exposed(&path.join(FILE)))
    }

    pub fn print_warnings(&self) {
        for warning in self.warnings() {
            terminal::warn(&format!("Warning: {warning}"));
        }
    }

    /// Waits for its turn, and reads the grants. A file that cannot be read is never overwritten.
    pub fn open(&self) -> Result<OpenGrants<'_>, Fatal> {
        let unusable = |error| self.unusable(&error);
        let lock = self.directory.lock(LOCK_FILE).map_err(unusable)?;
        let grants = match self.directory.load(FILE).map_err(unusable)? {
            Some(bytes) => Grants::decode(&bytes).map_err(|error| self.unreadable(&error))?,
            None => Grants::default(),
        };
        Ok(OpenGrants {
            as_stored: grants.clone(),
            grants,
            store: self,
            lock,
        })
    }

    /// Explains why the directory cannot be used.
    pub fn unusable(&self, error: &io::Error) -> Fatal {
        Fatal(format!(
            "The grants cannot be kept in {}: {error}. Set {} to a directory that belongs to you.",
            self.directory.0.display(),
            self.setting
        ))
    }

    fn unreadable(&self, error: &FormatError) -> Fatal {
        let fault = match error {
            FormatError::Newer => "was written by a newer caldav-mcp. Use that version",
            FormatError::Damaged => "is damaged. Remove it, and sign in again from each assistant",
        };
        let path = self.directory.0.join(FILE);
        Fatal(format!("{} {fault}.", path.display()))
    }
}

impl OpenGrants<'_> {
    /// Writes the grants to disk, if they have changed.
    pub fn save(self) -> Result<(), Fatal> {
        if self.grants == self.as_stored {
            return Ok(());
        }
        self.write().map_err(|error| self.store.unusable(&error))
    }

    fn write(&self) -> io::Result<()> {
        let directory = &self.store.directory;
        directory.save(FILE, self.grants.encode().as_bytes())?;
        // After a command under sudo, the file must still belong to the user who runs the server.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, lchown};
            let owner = self.lock.metadata()?.uid();
            lchown(directory.path(FILE)?, Some(owner), None)?;
        }
        self.lock.unlock()
    }
}
