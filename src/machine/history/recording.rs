//! Saving a step around its write.

use super::record::stem;
use super::{ChangeId, History, Record};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{FileRequest, FileResult, Port};
use crate::message::message;
use crate::setting::Setting;

/// A step that is on disk, and whose write is under way.
pub struct Recording {
    stem: String,
    record: Record,
}

impl Recording {
    /// Saves a step that is about to be made to an entry whose bytes are `before`.
    pub async fn begin(
        port: &Port,
        history: &History,
        (change, step): (&ChangeId, usize),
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

    /// After a write that was taken back. Unless it `is_last`, its record stays, so that the later ones are found.
    pub async fn withdraw(mut self, port: &Port, is_last: bool) {
        self.record.confirmed = false;
        if is_last {
            return self.discard(port).await;
        }
        // An undo then finds it gone, and passes over it.
        let _ = self.save_record(port).await;
    }

    async fn save(&self, port: &Port, extension: &str, content: Vec<u8>) -> Result<(), String> {
        match port
            .file(FileRequest::Save {
                name: format!("{}.{extension}", self.stem),
                content,
            })
            .await
        {
            FileResult::Done => Ok(()),
            FileResult::Failed(reason) => Err(reason),
            _ => Err("the driver gave an unexpected answer".to_owned()),
        }
    }

    async fn save_record(&self, port: &Port) -> Result<(), String> {
        self.save(
            port,
            "json",
            serde_json::to_vec_pretty(&self.record).map_err(|error| error.to_string())?,
        )
        .await
    }

    /// After a write that certainly did not happen. Files that stay behind read as unconfirmed, and do no harm.
    pub async fn discard(self, port: &Port) {
        for extension in ["json", "ics"] {
            port.file(FileRequest::Remove {
                name: format!("{}.{extension}", self.stem),
            })
            .await;
        }
    }

    /// `stored` is the server's own spelling of what was written. An error is a note: the change stands.
    pub async fn confirm(&mut self, port: &Port, stored: Option<Vec<u8>>) -> Result<(), String> {
        self.record.confirmed = true;
        if let Some(stored) = stored {
            self.record.after = stored;
        }
        self.save_record(port).await.map_err(|reason| {
            format!("The change was made and can be undone, but the history could not mark it as confirmed ({reason}).")
        })
    }
}
