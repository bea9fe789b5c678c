//! The revisions of the protocol.

/// The key in `_meta` under which a modern request names its revision.
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// The revision without sessions.
pub const MODERN: &str = "2026-07-28";
/// The revisions that begin with `initialize`, newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The only revision in which a client may send several messages in one array.
pub const WITH_BATCHES: &str = "2025-03-26";
/// The first revision in which a server can show the user a form.
pub const FIRST_WITH_FORMS: &str = "2025-06-18";

/// The protocol revisions that are supported, newest first.
pub fn supported() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}
