//! Disk work, off the event loop.

use crate::machine::{FileRequest, FileResult, Input, RequestId};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

/// Does a directory's requests in order, on a thread of its own, so that no sync holds up the event loop.
pub struct DiskWorker {
    requests: mpsc::Sender<(RequestId, FileRequest)>,
    thread: JoinHandle<()>,
}

impl DiskWorker {
    pub fn start(
        perform: impl Fn(&FileRequest) -> FileResult + Send + 'static,
        deliver: impl Fn(Input) + Send + 'static,
    ) -> Self {
        let (requests, queue) = mpsc::channel();
        let work = move || {
            queue
                .iter()
                .for_each(|(id, request)| deliver(Input::File(id, perform(&request))))
        };
        Self {
            requests,
            thread: thread::spawn(work),
        }
    }

    /// Gives the answer if none will come, because there is no worker or its thread has died.
    pub fn queue(worker: Option<&Self>, id: RequestId, request: FileRequest) -> Option<Input> {
        let is_queued = worker.is_some_and(|worker| worker.requests.send((id, request)).is_ok());
        (!is_queued).then(|| Input::File(id, FileResult::Failed("it is out of reach".to_owned())))
    }

    /// Waits for all that was queued.
    pub fn finish(self) {
        drop(self.requests);
        // A panic there has been reported already.
        let _ = self.thread.join();
    }
}
