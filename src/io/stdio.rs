//! The event loop that serves MCP on stdin and stdout.

use super::driver::Driver;
use super::{Fatal, Settings, terminal};
use crate::machine::Input;
use smol::Unblock;
use smol::channel::{self, Receiver, Sender};
use smol::future::{self, FutureExt};
use smol::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use std::cell::Cell;
use std::io::{self, ErrorKind, IsTerminal};

const BUFFER_BYTES: usize = 64 << 10;

/// Serves until the client has gone and no write is under way.
pub fn serve(settings: Settings) -> Result<(), Fatal> {
    let (inputs, next_input) = channel::bounded(1);
    let answers = inputs.clone();
    // Sending fails only once the engine has stopped.
    let mut driver = Driver::start(settings, move |input| _ = answers.send_blocking(input))?;
    driver.close_on_signals(|| false)?;
    if io::stdin().is_terminal() {
        terminal::warn(
            "caldav-mcp is waiting for an MCP client on stdin. Press Ctrl-C to stop.\n\
             To add your account, run `caldav-mcp login`; to test it, `caldav-mcp check`. \
             To try it without one, run `caldav-mcp --demo agenda`.",
        );
    }
    let outbox = Outbox::new();
    let engine = run_engine(&mut driver, &next_input, &outbox).or(async {
        read_stdin(&inputs, &outbox).await;
        future::pending().await
    });
    smol::block_on(future::zip(engine, write_stdout(&outbox, &inputs)));
    driver.finish();
    Ok(())
}

/// Feeds the engine until it exits, and puts its lines into the outbox.
async fn run_engine(driver: &mut Driver, next_input: &Receiver<Input>, outbox: &Outbox) {
    let mut is_closed = false;
    while !driver.has_exited {
        let input = driver.next_input(next_input).await;
        // Either end of the pipe can close first, and the other may still bring something.
        if is_closed && matches!(input, Input::Line(_) | Input::LineTooLong | Input::Closed) {
            continue;
        }
        is_closed |= input == Input::Closed;
        for line in driver.handle(input) {
            outbox.push(line);
        }
    }
    next_input.close();
    outbox.lines.sender.close();
}

/// Both ends of a channel between two tasks.
struct Channel<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
}

impl<T> From<(Sender<T>, Receiver<T>)> for Channel<T> {
    fn from((sender, receiver): (Sender<T>, Receiver<T>)) -> Self {
        Self { sender, receiver }
    }
}

/// Holds the lines that are on their way to the client.
///
/// The engine never waits for the outbox, so a write to the calendar goes on when the client stops
/// reading. Instead no more is read from stdin while it is full, which bounds the memory.
struct Outbox {
    lines: Channel<String>,
    /// The length of all waiting lines together.
    bytes: Cell<usize>,
    /// Signals that a line has left.
    shrunk: Channel<()>,
}

impl Outbox {
    /// The size above which it counts as full.
    const MAX_BYTES: usize = 8 << 20;

    fn new() -> Self {
        Self {
            lines: channel::unbounded().into(),
            bytes: Cell::new(0),
            shrunk: channel::bounded(1).into(),
        }
    }

    fn push(&self, line: String) {
        let length = line.len();
        if self.lines.sender.try_send(line).is_ok() {
            self.bytes.update(|bytes| bytes + length);
        }
    }

    /// Waits for the next line. It gives `None` once the outbox is closed and empty.
    async fn pop(&self) -> Option<String> {
        let line = self.lines.receiver.recv().await.ok()?;
        self.bytes.update(|bytes| bytes - line.len());
        // If this fails, a signal is waiting already.
        let _ = self.shrunk.sender.try_send(());
        Some(line)
    }

    async fn wait_for_room(&self) {
        while self.bytes.get() > Self::MAX_BYTES && self.shrunk.receiver.recv().await.is_ok() {}
    }
}

async fn read_stdin(inputs: &Sender<Input>, outbox: &Outbox) {
    let mut stdin = BufReader::with_capacity(
        BUFFER_BYTES,
        Unblock::with_capacity(BUFFER_BYTES, io::stdin()),
    );
    loop {
        outbox.wait_for_room().await;
        let input = read_line(&mut stdin).await.unwrap_or_else(|error| {
            terminal::warn(&format!("Stopping, because stdin cannot be read: {error}."));
            Input::Closed
        });
        let is_last = input == Input::Closed;
        if inputs.send(input).await.is_err() || is_last {
            return;
        }
    }
}

/// Reads one line. Of one that is too long it keeps nothing, however long that is.
async fn read_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Input> {
    let mut line = Vec::new();
    if read_piece(reader, &mut line).await? == 0 {
        return Ok(Input::Closed);
    }
    let content = line
        .strip_suffix(b"\r\n")
        .or_else(|| line.strip_suffix(b"\n"))
        .unwrap_or(&line);
    if content.len() <= Input::MAX_LINE {
        line.truncate(content.len());
        return Ok(Input::Line(line));
    }
    while !line.ends_with(b"\n") && read_piece(reader, &mut line).await? > 0 {}
    Ok(Input::LineTooLong)
}

/// Reads into `piece` up to the next line break, or as far as the longest line and its break would
/// reach. It gives the number of bytes, which is 0 at the end of the input.
async fn read_piece(
    reader: &mut (impl AsyncBufRead + Unpin),
    piece: &mut Vec<u8>,
) -> io::Result<usize> {
    piece.clear();
    reader
        .take(Input::MAX_LINE as u64 + 2)
        .read_until(b'\n', piece)
        .await
}

/// Writes the outbox's lines until it is closed. If that fails, it tells the engine to stop.
async fn write_stdout(outbox: &Outbox, inputs: &Sender<Input>) {
    let mut stdout = Unblock::with_capacity(BUFFER_BYTES, io::stdout());
    let written: io::Result<()> = async {
        while let Some(line) = outbox.pop().await {
            stdout.write_all((line + "\n").as_bytes()).await?;
            stdout.flush().await?;
        }
        Ok(())
    }
    .await;
    if let Err(error) = written {
        if error.kind() != ErrorKind::BrokenPipe {
            terminal::warn(&format!(
                "Stopping, because stdout cannot be written: {error}."
            ));
        }
        outbox.lines.sender.close();
        // This fails only if the engine has stopped already.
        let _ = inputs.send(Input::Closed).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_all(mut text: &[u8]) -> Vec<Input> {
        std::iter::repeat_with(|| smol::block_on(read_line(&mut text)).unwrap())
            .take_while(|input| *input != Input::Closed)
            .collect()
    }

    #[test]
    fn lines_end_at_either_break_or_at_the_end() {
        let expected = [&b"a"[..], b"", b"\xff", b"last"].map(|line| Input::Line(line.to_vec()));
        assert_eq!(read_all(b"a\r\n\n\xff\nlast"), expected);
    }

    #[test]
    fn a_line_over_the_limit_is_dropped_whole() {
        for (excess, line_break) in [
            (1, "\n"),
            (2, "\n"),
            (1, "\r\n"),
            (2 * Input::MAX_LINE, "\n"),
        ] {
            let longest = "x".repeat(Input::MAX_LINE);
            let text = format!(
                "{longest}{line_break}{longest}{}{line_break}next",
                "x".repeat(excess)
            );
            let expected = [
                Input::Line(longest.into()),
                Input::LineTooLong,
                Input::Line(b"next".to_vec()),
            ];
            assert!(read_all(text.as_bytes()) == expected, "{excess} over");
        }
    }

    #[test]
    fn a_full_outbox_wait_for_room_again_once_a_line_has_left() {
        let outbox = Outbox::new();
        outbox.push("x".repeat(Outbox::MAX_BYTES + 1));
        smol::block_on(async {
            let mut room = std::pin::pin!(outbox.wait_for_room());
            assert_eq!(future::poll_once(&mut room).await, None);
            outbox.pop().await.unwrap();
            assert_eq!(future::poll_once(&mut room).await, Some(()));
        });
    }
}
