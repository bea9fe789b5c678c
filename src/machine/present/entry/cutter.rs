//! Scrubbing and cutting the texts of an entry on their way into its view.

use super::parts::{AlarmView, AttachmentView, PersonView};
use crate::calendar::details::{Alarm, Attachment, Person};
use crate::machine::present::{Depth, non_empty};
use crate::text::{CUT_MARKER, Untrusted};

/// Scrubs texts, cuts them and lists to one [`Depth`], and remembers which fields it has cut.
pub(super) struct Cutter {
    depth: Depth,
    cut_fields: Vec<&'static str>,
}

impl Cutter {
    pub(super) fn new(depth: Depth) -> Self {
        Self {
            depth,
            cut_fields: Vec::new(),
        }
    }

    /// The names of the fields that have lost something.
    pub(super) fn into_cut_fields(self) -> Vec<&'static str> {
        self.cut_fields
    }

    /// Shows a text that lies in that field. A text of which scrubbing leaves nothing is dropped.
    pub(super) fn text(&mut self, field: &'static str, text: Option<Untrusted>) -> Option<String> {
        let shown = text?.shown(self.depth.characters);
        if shown.was_cut {
            self.mark(field);
        }
        (!shown.text.is_empty()).then_some(shown.text)
    }

    /// Shows the description from where an earlier call has stopped. One that begins in the middle
    /// has the marker of a cut before it, so that no write takes it for the whole.
    pub(super) fn description(&mut self, text: Option<Untrusted>) -> Option<String> {
        if self.depth.skipped == 0 {
            return self.text("description", text);
        }
        let rest: String = text?.scrubbed().chars().skip(self.depth.skipped).collect();
        self.mark("description");
        let shown = self.text("description", Some(Untrusted::new(rest)));
        Some(format!("{CUT_MARKER}{}", shown.unwrap_or_default()))
    }

    /// Shows the first items of a list, each by way of `show`.
    pub(super) fn list<T, V>(
        &mut self,
        field: &'static str,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(&mut Self, T) -> V,
    ) -> Option<Vec<V>> {
        let mut shown = Vec::new();
        for item in items {
            if shown.len() == self.depth.items {
                self.mark(field);
                break;
            }
            shown.push(show(self, item));
        }
        non_empty(shown)
    }

    pub(super) fn person(&mut self, field: &'static str, person: Person) -> PersonView {
        PersonView {
            email: self.text(field, person.email),
            name: self.text(field, person.name),
            role: self.text(field, person.role),
            status: self.text(field, person.status),
            rsvp: person.rsvp,
            is_self: person.is_self.then_some(true),
            delivery: person.was_not_reached.then_some("failed"),
        }
    }

    pub(super) fn alarm(&mut self, alarm: Alarm) -> AlarmView {
        AlarmView {
            action: self.text("alarms", alarm.action),
            trigger: self.text("alarms", alarm.trigger),
            description: self.text("alarms", alarm.description),
            related: self.text("alarms", alarm.related),
            simple: alarm.is_simple,
        }
    }

    pub(super) fn attachment(&mut self, file: Attachment) -> AttachmentView {
        AttachmentView {
            filename: self.text("attachments", file.filename),
            mime_type: self.text("attachments", file.mime_type),
            size: file.size,
            url: self.text("attachments", file.url),
            inline: file.is_inline,
        }
    }

    fn mark(&mut self, field: &'static str) {
        if !self.cut_fields.contains(&field) {
            self.cut_fields.push(field);
        }
    }
}
