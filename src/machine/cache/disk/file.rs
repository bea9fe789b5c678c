//! A file in the cache directory: its name, its heading and its checksum.

use crate::setting::AccountId;
use sha2::{Digest, Sha256};

/// The end of every cache file's name. The whole name is `ACCOUNT.HASH.caldav-cache`, with `_` for
/// the account that has no name.
pub const CACHE_SUFFIX: &str = ".caldav-cache";
/// The first line of a file. It has the program's version beside the format's, since what the
/// program has worked out about an entry is stored too.
const HEADING: &str = concat!("caldav-mcp cache 2 ", env!("CARGO_PKG_VERSION"), "\n");

/// One file of the cache directory, whether it exists or not.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CacheFile {
    name: String,
}

impl CacheFile {
    /// The account's file for that key. The key is all that decides whether the content applies.
    pub fn new(account: &AccountId, key: &[&str]) -> Self {
        let hash = format!("{:x}", Sha256::digest(key.join("\n")));
        let account = account.name().unwrap_or("_");
        Self {
            name: format!("{account}.{}{CACHE_SUFFIX}", &hash[..32]),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The bytes of the file: the heading, the content that `encode` appends, and a checksum.
    pub fn pack(&self, encode: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = HEADING.as_bytes().to_vec();
        encode(&mut bytes);
        bytes.extend(self.checksum(&bytes));
        bytes
    }

    /// The content in the file's bytes, unless they are damaged or from another version.
    pub fn unpack<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let (checked, checksum) = bytes.split_last_chunk()?;
        let content = checked.strip_prefix(HEADING.as_bytes())?;
        (self.checksum(checked) == *checksum).then_some(content)
    }

    /// The checksum covers the name too, so that no file can pass for another.
    fn checksum(&self, bytes: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.name.as_bytes());
        hasher.update(bytes);
        hasher.finalize().to_le_bytes()
    }
}
