//! What a call needs in order to work through a whole file or calendar.

use super::Call;
use crate::config::Caller;
use std::time::Duration;

/// How long a command may read. Each of its requests still has a limit of its own.
const TIME_FOR_A_COMMAND: Duration = Duration::from_hours(24);

impl Call {
    /// The file that the command `import` has read.
    pub fn uploaded(&self) -> Option<&[u8]> {
        self.resources.upload.as_deref().map(Vec::as_slice)
    }

    /// The same call, without the deadline that only a host needs.
    #[must_use]
    pub fn unhurried(&self) -> Self {
        match self.config().caller {
            Caller::Host => self.clone(),
            Caller::Command => self.through(
                self.fetcher
                    .on(self.fetcher.port.renewed(TIME_FOR_A_COMMAND)),
            ),
        }
    }

    /// Whether the call's deadline is nearer than that.
    pub fn has_less_time_than(&self, duration: Duration) -> bool {
        self.fetcher.port.reserving(duration).is_out_of_time()
    }

    /// Gives the engine a turn in the middle of a long computation.
    pub async fn let_others_run(&self) {
        self.fetcher.port.sleep(Duration::from_millis(1)).await;
    }

    /// Says how far the work has got, for a client that wants to know.
    pub fn report(&self, progress: String) {
        self.fetcher.port.report(progress);
    }
}
