//! Loading from the cache directory, and saving to it a little later.

use super::file::CacheFile;
use crate::machine::runtime::{FileRequest, FileResult, Port, Timestamp};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

/// How long a save waits. That way it does not delay the answer that led to it, and a burst of
/// changes makes only one save.
const SAVE_DELAY: Duration = Duration::from_secs(1);
/// How long a load may take before the server is asked instead.
const TIME_TO_LOAD: Duration = Duration::from_secs(5);

/// Appends the content of a file to a buffer.
type Encode = Box<dyn FnOnce(&mut Vec<u8>)>;

/// The cache directory. The default value stands for there being none, and keeps nothing.
#[derive(Default)]
pub struct DiskCache {
    exists: bool,
    /// The saves that wait. Nobody awaits their outcome, since a lost one only costs time.
    pending: RefCell<BTreeMap<CacheFile, Encode>>,
    due: Cell<Option<Timestamp>>,
}

impl DiskCache {
    /// The cache of a driver that has a cache directory.
    pub fn in_directory() -> Self {
        Self {
            exists: true,
            ..Self::default()
        }
    }

    /// Loads a file and decodes its content. It gives `None` if the file is missing, damaged or
    /// from another version.
    pub async fn load<T>(
        &self,
        port: &Port,
        file: &CacheFile,
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<T> {
        if !self.exists {
            return None;
        }
        let request = FileRequest::Load {
            name: file.name().to_owned(),
        };
        match port.for_at_most(TIME_TO_LOAD).cache_file(request).await {
            FileResult::Content(bytes) => decode(file.unpack(&bytes)?),
            _ => None,
        }
    }

    /// Has a file saved soon. `encode` is called then, and appends the content to its buffer.
    pub fn save(
        &self,
        now: Timestamp,
        file: CacheFile,
        encode: impl FnOnce(&mut Vec<u8>) + 'static,
    ) {
        if self.exists {
            self.pending.borrow_mut().insert(file, Box::new(encode));
            self.due.update(|due| due.or(Some(now + SAVE_DELAY)));
        }
    }

    /// When the saves that wait should be made, if there are any.
    pub fn saves_due(&self) -> Option<Timestamp> {
        self.due.get()
    }

    /// Takes out the saves that wait, as requests for the driver.
    pub fn take_saves(&self) -> impl Iterator<Item = FileRequest> + use<> {
        self.due.set(None);
        let pending = self.pending.take().into_iter();
        pending.map(|(file, encode)| FileRequest::Save {
            name: file.name().to_owned(),
            content: file.pack(encode),
        })
    }
}
