//! Small pieces of English.

/// "1 occurrence", "2 occurrences".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
