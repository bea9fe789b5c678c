//! Going through the texts of a finished view, to shorten them or to put them in a fence.

use super::EntryView;
use super::parts::PersonView;
use crate::machine::present::{Depth, Shortener};

impl EntryView {
    /// Cuts its texts and lists to that depth, and names what was cut in `truncated_fields`.
    pub fn shorten(&mut self, depth: Depth) {
        let mut shortener = Shortener::new(depth);
        for (field, text) in [
            ("summary", &mut self.summary),
            ("recurrence_rule", &mut self.recurrence_rule),
            ("location", &mut self.location),
            ("description", &mut self.description),
            ("comment", &mut self.comment),
            ("status", &mut self.status),
            ("url", &mut self.url),
            ("join_url", &mut self.join_url),
            ("uid", &mut self.uid),
        ] {
            shortener.texts(field, text);
        }
        for (field, list) in [
            ("categories", &mut self.categories),
            ("lookalike_words", &mut self.lookalike_words),
        ] {
            let kept = shortener.list(field, list);
            shortener.texts(field, kept);
        }
        shortener.texts(
            "organizer",
            self.organizer.iter_mut().flat_map(PersonView::texts),
        );
        let attendees = shortener.list("attendees", &mut self.attendees);
        shortener.texts(
            "attendees",
            attendees.iter_mut().flat_map(PersonView::texts),
        );
        for alarm in shortener.list("alarms", &mut self.alarms) {
            let texts = [
                &mut alarm.action,
                &mut alarm.trigger,
                &mut alarm.description,
                &mut alarm.related,
            ];
            shortener.texts("alarms", texts.into_iter().flatten());
        }
        for file in shortener.list("attachments", &mut self.attachments) {
            let texts = [&mut file.filename, &mut file.mime_type, &mut file.url];
            shortener.texts("attachments", texts.into_iter().flatten());
        }
        for field in shortener.cut_fields() {
            let truncated = self.truncated_fields.get_or_insert_default();
            if !truncated.contains(&field) {
                truncated.push(field);
            }
        }
    }

    /// All that people wrote in the entry, each text with a label.
    pub fn labelled_texts(&self) -> Vec<(&'static str, String)> {
        let categories = self.categories.as_ref().map(|names| names.join(", "));
        let mut texts: Vec<_> = [
            ("Summary", &self.summary),
            ("Location", &self.location),
            ("URL", &self.url),
            ("Join", &self.join_url),
            ("Comment", &self.comment),
            ("Description", &self.description),
            ("Categories", &categories),
        ]
        .into_iter()
        .filter_map(|(label, text)| Some((label, text.clone()?)))
        .collect();
        let mut add = |label, parts: [&Option<String>; 2]| {
            let given: Vec<_> = parts.into_iter().filter_map(Option::as_deref).collect();
            texts.push((label, given.join(" ")));
        };
        if let Some(person) = &self.organizer {
            add("Organizer", [&person.name, &person.email]);
        }
        for person in self.attendees.iter().flatten() {
            add("Attendee", [&person.name, &person.email]);
        }
        for alarm in self.alarms.iter().flatten() {
            add("Alarm", [&alarm.trigger, &alarm.description]);
        }
        for file in self.attachments.iter().flatten() {
            add("Attachment", [&file.filename, &file.url]);
        }
        texts
    }
}

impl PersonView {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [
            &mut self.email,
            &mut self.name,
            &mut self.role,
            &mut self.status,
        ]
        .into_iter()
        .flatten()
    }
}
