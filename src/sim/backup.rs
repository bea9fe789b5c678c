//! What an administrator can do to a server's data, and its log of changes does not show.
//!
//! After each of these, only the ETags tell a client that its cache is wrong.

use super::account::Dav;
use super::outline::Outline;

impl Dav {
    /// Puts back the entries, the ETags and the log of changes that `backup`, an earlier clone of
    /// this server, holds.
    ///
    /// The server goes on counting from the backup's sync token, and still accepts the later tokens
    /// that it has handed out. So a client with such a token misses the next few changes too.
    pub fn restore_from(&mut self, backup: &Self) {
        self.last_revision_before_restore = self.last_revision_before_restore.max(self.revision);
        self.collections.clone_from(&backup.collections);
        self.revision = backup.revision;
    }

    /// Empties the log of changes and still accepts the old sync tokens, as Nextcloud does with old
    /// changes.
    pub fn forget_changes(&mut self) {
        for collection in self.collections.values_mut() {
            collection.forgotten_up_to = collection.revision;
        }
    }

    /// Replaces an entry's bytes behind the server's back. Its ETag changes, but no token or date
    /// does.
    ///
    /// Returns `false` if there is no such entry.
    pub fn overwrite_file(
        &mut self,
        calendar: &str,
        name: &str,
        bytes: impl Into<Vec<u8>>,
    ) -> bool {
        let collection = self.collections.get_mut(calendar);
        let Some(entry) = collection.and_then(|found| found.entries.get_mut(name)) else {
            return false;
        };
        self.versions += 1;
        entry.bytes = bytes.into();
        entry.outline = Outline::of(&entry.bytes);
        entry.version = self.versions;
        entry.replacements += 1;
        true
    }
}
