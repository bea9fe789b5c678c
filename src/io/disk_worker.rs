//! Does the work on disk away from the event loop.

use crate::machine::{FileRequest, FileResult, Input, RequestId};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

/// Takes the answer to a request back to the loop, from another thread.
pub type Deliver = Arc<dyn Fn(Input) + Send + Sync>;

/// Does a directory's requests in order on a thread of its own, so that waiting for the disk never
/// holds up the event loop.
pub struct DiskWorker {
    requests: mpsc::Sender<(RequestId, FileRequest)>,
    thread: JoinHandle<()>,
}

impl DiskWorker {
    /// Starts the thread, which does each request with `perform` and hands the result to `deliver`.
    pub fn start(
        perform: impl Fn(&FileRequest) -> FileResult + Send + 'static,
        deliver: Deliver,
    ) -> Self {
        let (requests, queue) = mpsc::channel();
        let work = move || {
            for (id, request) in queue {
                deliver(Input::File(id, perform(&request)));
            }
        };
        Self {
            requests,
            thread: thread::spawn(work),
        }
    }

    /// Queues a request. If no answer will come, because there is no worker or its thread has
    /// died, it gives a failure in that answer's place.
    pub fn queue(worker: Option<&Self>, id: RequestId, request: FileRequest) -> Option<Input> {
        let is_queued = worker.is_some_and(|worker| worker.requests.send((id, request)).is_ok());
        (!is_queued).then(|| Input::File(id, FileResult::Failed("it is out of reach".to_owned())))
    }

    /// Waits until all queued requests are done.
    pub fn finish(self) {
        drop(self.requests);
        // A panic there has been reported already.
        let _ = self.thread.join();
    }
}
