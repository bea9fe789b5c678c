//! The signals that ask the process to stop.

/// Runs `handler` on SIGINT, SIGTERM and SIGHUP. A SIGHUP that is ignored, as under `nohup`, stays
/// ignored.
pub fn handle(handler: impl FnMut() + Send + 'static) -> Result<(), ctrlc::Error> {
    let was_ignored = ignore_hangups();
    ctrlc::set_handler(handler)?;
    if was_ignored {
        ignore_hangups();
    }
    Ok(())
}

/// Has SIGHUP ignored, and tells whether it was already.
#[cfg(unix)]
#[expect(unsafe_code)]
fn ignore_hangups() -> bool {
    // SAFETY: SIG_IGN installs no code of ours.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

#[cfg(not(unix))]
fn ignore_hangups() -> bool {
    false
}
