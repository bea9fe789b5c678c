//! The links between tasks and their subtasks.

use super::Call;
use super::scan::{Scan, Source};
use crate::calendar::Kind;
use crate::calendar::details::{Details, Uid};
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use crate::machine::view::EntryView;
use std::collections::BTreeMap;
use std::rc::Rc;

const MILLIS_FOR_PARENTS: i64 = 10_000;

/// Tasks by calendar and UID, each with its id and its parent's UID.
#[derive(Default)]
pub struct TaskTree(BTreeMap<(String, Uid), (String, Option<Uid>)>);

impl TaskTree {
    pub async fn of(call: &Call, calendar: &Rc<Calendar>) -> Result<Self> {
        let call = call.for_at_most(MILLIS_FOR_PARENTS).quiet();
        let mut scan = Scan::fetch(&call, std::slice::from_ref(calendar), Kind::Task, None).await;
        scan.report_failures(1)?;
        let mut tree = Self::default();
        for source in &scan.sources {
            tree.add(source, Details(source.open()?.part_of(&source.schedule.whole())));
        }
        Ok(tree)
    }

    pub fn add(&mut self, source: &Source, task: Details) {
        self.0.extend(task.uid().map(|uid| ((source.calendar.id().to_owned(), uid), (source.id(), task.parent()))));
    }

    fn find(&self, calendar: &Calendar, uid: &Uid) -> Option<&(String, Option<Uid>)> {
        self.0.get(&(calendar.id().to_owned(), uid.clone()))
    }

    pub fn link(&self, calendar: &Calendar, mut view: EntryView) -> EntryView {
        view.parent_id = view.parent.as_ref().and_then(|uid| self.find(calendar, uid)).map(|(id, _)| id.clone());
        view
    }

    /// Whether `task` is `ancestor`, or lies under it.
    pub fn descends(&self, calendar: &Calendar, task: &Uid, ancestor: &Uid) -> bool {
        let line = std::iter::successors(Some(task), |uid| self.find(calendar, uid)?.1.as_ref());
        line.take(self.0.len() + 1).any(|uid| uid == ancestor)
    }
}

/// Fills in `parent_id`. A failed look-up is only a note.
pub async fn with_parent(call: &Call, calendar: &Rc<Calendar>, view: EntryView) -> EntryView {
    if view.parent.is_none() {
        return view;
    }
    match TaskTree::of(call, calendar).await {
        Ok(tree) => tree.link(calendar, view),
        Err(error) => {
            call.note(format!("This is a subtask, but its parent could not be looked up. {error}"));
            view
        }
    }
}
