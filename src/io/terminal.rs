//! All that is printed for a person. No text from a server or a file can act on their terminal.

use super::Fatal;
use anstyle::Style;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use unicode_width::UnicodeWidthStr;

/// Whether [`ask`] is waiting for an answer. A signal handler reads it from another thread.
static IS_WAITING: AtomicBool = AtomicBool::new(false);

/// Prints `text` and a line break on stdout.
pub(super) fn print(text: &str) -> Result<(), Fatal> {
    written(writeln!(io::stdout(), "{}", inert(text)))
}

/// Writes a file's bytes to stdout. A terminal gets them as text, like all that is printed.
pub(super) fn print_file(content: &[u8]) -> Result<(), Fatal> {
    let mut stdout = io::stdout();
    if stdout.is_terminal() {
        print(
            String::from_utf8_lossy(content)
                .replace("\r\n", "\n")
                .trim_end(),
        )
    } else {
        written(stdout.write_all(content).and_then(|()| stdout.flush()))
    }
}

/// Checks a write to stdout. A reader that has seen enough, such as `head`, is no failure.
fn written(outcome: io::Result<()>) -> Result<(), Fatal> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Fatal(format!("Cannot write to stdout: {error}.")))
        }
        _ => Ok(()),
    }
}

/// Prints each item as exactly one line, whatever it holds.
pub(super) fn print_lines(lines: &[String]) -> Result<(), Fatal> {
    for line in lines {
        print(&line.replace('\n', "\\n"))?;
    }
    Ok(())
}

/// A piece of one line, in a style that only a terminal gets, and not under `NO_COLOR`.
#[derive(Clone, Default)]
pub(super) struct Styled {
    text: String,
    style: Style,
}

impl Styled {
    pub fn new(text: &str, style: Style) -> Self {
        Self {
            text: inert(&text.replace(['\n', '\t'], " ")),
            style,
        }
    }

    pub fn plain(text: &str) -> Self {
        Self::new(text, Style::new())
    }
}

/// The cells of one line of a table.
pub(super) type Row = Vec<Styled>;

/// The widths of a table's columns, in which its rows may be printed a few at a time.
pub(super) struct Columns(Vec<usize>);

impl Columns {
    /// The spaces between two columns.
    const GAP: usize = 2;
    /// The widest that a column gets. A wider cell pushes only its own row to the right.
    const MAX_WIDTH: usize = 40;

    /// Makes columns that are wide enough for these rows.
    pub fn fitting<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut widths = Vec::new();
        for row in rows {
            widths.resize(row.len().max(widths.len()), 0);
            for (widest, cell) in widths.iter_mut().zip(row) {
                let width = cell.text.width();
                if width <= Self::MAX_WIDTH {
                    *widest = width.max(*widest);
                }
            }
        }
        Self(widths)
    }

    /// Prints the rows, each after `indent` spaces.
    pub fn print(&self, indent: usize, rows: &[Row]) -> Result<(), Fatal> {
        for row in rows {
            self.print_row(indent, row)?;
        }
        Ok(())
    }

    fn print_row(&self, indent: usize, row: &[Styled]) -> Result<(), Fatal> {
        let mut line = String::new();
        // Spaces are written only before the next text, so that no line ends in them.
        let mut spaces = indent;
        for (Styled { text, style }, &width) in row.iter().zip(&self.0) {
            if !text.is_empty() {
                line += &format!("{}{style}{text}{style:#}", " ".repeat(spaces));
                spaces = 0;
            }
            // A column that is empty throughout takes no room.
            if width > 0 || !text.is_empty() {
                spaces += width.saturating_sub(text.width()) + Self::GAP;
            }
        }
        written(writeln!(anstream::stdout(), "{line}"))
    }
}

pub(super) fn print_heading(text: &str) -> Result<(), Fatal> {
    Columns(vec![0]).print_row(0, &[Styled::new(text, Style::new().bold())])
}

/// Prints `text` and a line break on stderr.
pub fn warn(text: &str) {
    to_stderr(&(inert(text) + "\n"));
}

/// Quotes a path as a shell needs it.
pub(super) fn shell_word(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy())
        .unwrap_or_default()
        .into_owned()
}

/// Replaces Rust's report of a panic, whose message can quote calendar text.
pub fn hide_panic_messages() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map_or_else(String::new, |location| format!(" at {location}"));
        warn(&format!(
            "caldav-mcp {} hit a bug{place}. Please report it.",
            env!("CARGO_PKG_VERSION")
        ));
    }));
}

/// Whether a person can be asked, because both stdin and stderr are a terminal.
pub(super) fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question to which any answer but yes means no.
pub(super) fn confirm(question: &str) -> bool {
    ask(&format!("{question}\nGo ahead? [y/N] "))
        .is_some_and(|answer| matches!(&*answer.to_lowercase(), "y" | "yes"))
}

/// Shows a prompt and gives the answer, trimmed. It gives `None` at the end of the input.
pub(super) fn ask(prompt: &str) -> Option<String> {
    to_stderr(&inert(prompt));
    let mut answer = String::new();
    IS_WAITING.store(true, Ordering::SeqCst);
    let is_answered = io::stdin()
        .read_line(&mut answer)
        .is_ok_and(|length| length > 0);
    IS_WAITING.store(false, Ordering::SeqCst);
    is_answered.then(|| answer.trim().to_owned())
}

pub(super) fn is_waiting_for_person() -> bool {
    IS_WAITING.load(Ordering::SeqCst)
}

/// One line on stderr that is rewritten in place and gone in the end. Only a terminal gets it.
#[derive(Default)]
pub(super) struct ProgressLine {
    /// How many characters it shows now.
    width: usize,
}

impl ProgressLine {
    pub fn show(&mut self, text: &str) {
        // A line that wraps could not be erased.
        const MAX_WIDTH: usize = 72;
        if io::stderr().is_terminal() {
            self.clear();
            let line: String = inert(&text.replace('\n', " "))
                .chars()
                .take(MAX_WIDTH)
                .collect();
            self.width = line.chars().count();
            to_stderr(&line);
        }
    }

    pub fn clear(&mut self) {
        if self.width > 0 {
            to_stderr(&format!(
                "\r{}\r",
                " ".repeat(std::mem::take(&mut self.width))
            ));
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
        if changes_layout(character) || (character.is_control() && character != '\n') {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether a character changes the direction of the text around it, or separates lines.
fn changes_layout(character: char) -> bool {
    matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_text_and_writing_stays() {
        assert_eq!(
            inert("\u{1b}[2J\r\u{9b}\u{202e}\nMüller 会"),
            "\\u001b[2J\\u000d\\u009b\\u202e\nMüller 会"
        );
    }
}
