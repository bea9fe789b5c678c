//! All that is printed for a person. No text from a server or a file can act on their terminal.

use super::Fatal;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

static IS_WAITING: AtomicBool = AtomicBool::new(false);

/// Prints `text` and a line break on stdout. A reader that has seen enough, such as `head`, is no failure.
pub(super) fn print(text: &str) -> Result<(), Fatal> {
    match writeln!(io::stdout(), "{}", inert(text)) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Fatal(format!("Cannot write to stdout: {error}."))),
        _ => Ok(()),
    }
}

/// Prints each item as exactly one line, whatever it holds.
pub(super) fn print_lines(lines: &[String]) -> Result<(), Fatal> {
    lines.iter().try_for_each(|line| print(&line.replace('\n', "\\n")))
}

/// Prints `text` and a line break on stderr.
pub fn warn(text: &str) {
    to_stderr(&(inert(text) + "\n"));
}

/// Replaces Rust's report of a panic, whose message can quote calendar text.
pub fn hide_panic_messages() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or_else(String::new, |location| format!(" at {location}"));
        warn(&format!("caldav-mcp {} hit a bug{place}. Please report it.", env!("CARGO_PKG_VERSION")));
    }));
}

pub(super) fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub(super) fn confirm(question: &str) -> bool {
    to_stderr(&format!("{}\nGo ahead? [y/N] ", inert(question)));
    let mut answer = String::new();
    IS_WAITING.store(true, Ordering::SeqCst);
    let is_answered = io::stdin().read_line(&mut answer).is_ok();
    IS_WAITING.store(false, Ordering::SeqCst);
    is_answered && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

pub(super) fn is_waiting_for_person() -> bool {
    IS_WAITING.load(Ordering::SeqCst)
}

/// One line on stderr that is rewritten in place and gone in the end. Only a terminal gets it.
#[derive(Default)]
pub(super) struct ProgressLine {
    width: usize,
}

impl ProgressLine {
    pub fn show(&mut self, text: &str) {
        // A line that wraps could not be erased.
        const MAX_WIDTH: usize = 72;
        if io::stderr().is_terminal() {
            self.clear();
            let line: String = inert(&text.replace('\n', " ")).chars().take(MAX_WIDTH).collect();
            self.width = line.chars().count();
            to_stderr(&line);
        }
    }

    pub fn clear(&mut self) {
        if self.width > 0 {
            to_stderr(&format!("\r{}\r", " ".repeat(std::mem::take(&mut self.width))));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}

fn to_stderr(text: &str) {
    // There is nowhere left to report that stderr has failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Spells out control and direction characters as JSON does, so that JSON keeps its meaning.
fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\n') {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_text_and_writing_stays() {
        assert_eq!(inert("\u{1b}[2J\r\u{9b}\u{202e}\nMüller 会"), "\\u001b[2J\\u000d\\u009b\\u202e\nMüller 会");
    }
}
