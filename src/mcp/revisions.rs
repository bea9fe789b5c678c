//! The revisions of the protocol.

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const MODERN: &str = "2026-07-28";
/// Newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const WITH_BATCHES: &str = "2025-03-26";
pub const FIRST_WITH_FORMS: &str = "2025-06-18";

/// The protocol revisions that are supported, newest first.
pub fn supported() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}
