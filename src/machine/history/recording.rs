//! Saving a step around its write.

use super::record::stem;
use super::{ChangeId, History, Record};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{FileRequest, FileResult, Port};
use crate::message::message;
use crate::setting::Setting;

/// A step that is on disk, and whose write is under way.
pub struct Recording {
    /// The name of the step's files, without their extension.
    stem: String,
    record: Record,
}

impl Recording {
    /// Saves the step with that number, which is about to be made to an entry whose bytes are
    /// `before`.
    pub async fn begin(
        port: &Port,
        history: &History,
        change: &ChangeId,
        step: usize,
        mut record: Record,
        before: Option<&[u8]>,
    ) -> Result<Self> {
        record.before_crc32 = before.map(crc32fast::hash);
        record.at = change.clock_if_earlier().map(|at| at.0);
        record.server_at = change.server_at.map(|at| at.0);
        let recording = Self {
            stem: stem(&change.id, step),
            record,
        };
        let save = async || {
            if let Some(before) = before {
                recording.save(port, "ics", before.to_vec()).await?;
            }
            recording.save_record(port).await
        };
        let mut saved = save().await;
        if saved.is_err() {
            // The disk may be full of old changes.
            history.expiry.make_room(port).await;
            saved = save().await;
        }
        if let Err(reason) = saved {
            recording.discard(port).await;
            return Err(ErrorKind::Disk.error(message![
                format!("The history could not be saved ({reason}), so the write was not made. "),
                "Make ",
                Setting::HistoryDir,
                " writable and free some space there."
            ]));
        }
        Ok(recording)
    }

    /// Marks the step as not made, so that an undo passes over it. If that cannot be saved, the
    /// undo finds the entry gone, and does the same.
    pub async fn mark_as_taken_back(mut self, port: &Port) {
        self.record.confirmed = false;
        _ = self.save_record(port).await;
    }

    /// Removes a step that certainly did not happen. Files that stay behind do no harm, since an
    /// undo looks at the calendar first.
    pub async fn discard(self, port: &Port) {
        for extension in ["json", "ics"] {
            let name = format!("{}.{extension}", self.stem);
            port.file(FileRequest::Remove { name }).await;
        }
    }

    /// Marks the step as made. `stored` is the server's own spelling of what was written.
    ///
    /// An error is only a note for the result, because the change stands.
    pub async fn confirm(&mut self, port: &Port, stored: Option<Vec<u8>>) -> Result<(), String> {
        self.record.confirmed = true;
        if let Some(stored) = stored {
            self.record.after = stored;
        }
        self.save_record(port).await.map_err(|reason| {
            format!(
                "The change was made and can be undone, but the history could not mark it as \
                 confirmed ({reason})."
            )
        })
    }

    async fn save_record(&self, port: &Port) -> Result<(), String> {
        let json = serde_json::to_vec_pretty(&self.record).map_err(|error| error.to_string())?;
        self.save(port, "json", json).await
    }

    /// Saves one of the step's two files. An error says why that failed.
    async fn save(&self, port: &Port, extension: &str, content: Vec<u8>) -> Result<(), String> {
        let name = format!("{}.{extension}", self.stem);
        match port.file(FileRequest::Save { name, content }).await {
            FileResult::Done => Ok(()),
            FileResult::Failed(reason) => Err(reason),
            _ => Err("the driver gave an unexpected answer".to_owned()),
        }
    }
}
