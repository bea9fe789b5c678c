//! A file in the cache directory: its name, its heading and its checksum.

use super::Port;
use sha2::{Digest, Sha256};

/// A file is named `ACCOUNT.HASH.caldav-cache`, with `_` for the account of `CALDAV_URL`.
pub const CACHE_SUFFIX: &str = ".caldav-cache";
/// The format's version, and the program's, since what it worked out about an entry is stored too.
const HEADING: &str = concat!("caldav-mcp cache 1 ", env!("CARGO_PKG_VERSION"), "\n");

pub struct CacheFile(String);

impl CacheFile {
    /// `key` is all that decides whether its content applies.
    pub fn new(account: Option<&str>, key: &[&str]) -> Self {
        let hash = Sha256::digest(key.join("\n"));
        Self(format!(
            "{}.{}{CACHE_SUFFIX}",
            account.unwrap_or("_"),
            &format!("{hash:x}")[..32]
        ))
    }

    /// It covers the name, so that no file passes for another.
    fn checksum(&self, content: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        [self.0.as_bytes(), content]
            .into_iter()
            .for_each(|piece| hasher.update(piece));
        hasher.finalize().to_le_bytes()
    }

    /// `None` if there is no cache on disk, or the file is missing, damaged or of another version.
    pub async fn load<T>(&self, port: &Port, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        if !port.runtime.pending_saves.is_on {
            return None;
        }
        let file = port.cached(self.0.clone()).await?;
        let (content, checksum) = file.split_last_chunk()?;
        decode(
            content
                .strip_prefix(HEADING.as_bytes())
                .filter(|_| self.checksum(content) == *checksum)?,
        )
    }

    /// Soon. `encode` appends the content.
    pub fn save(self, port: &Port, encode: impl FnOnce(&mut Vec<u8>) + 'static) {
        let name = self.0.clone();
        let whole = move || {
            let mut content = HEADING.as_bytes().to_vec();
            encode(&mut content);
            content.extend(self.checksum(&content));
            content
        };
        port.runtime
            .pending_saves
            .add(port.now(), name, Box::new(whole));
    }
}
