//! The links between tasks and their subtasks.

use super::Call;
use super::scan::Scan;
use super::scanned_entry::ScannedEntry;
use crate::calendar::Kind;
use crate::calendar::details::{Details, Uid};
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::present::EntryView;
use crate::message::message;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

const TIME_FOR_PARENTS: Duration = Duration::from_secs(10);

type Key = (String, Uid);

/// The tasks of some calendars, by calendar and UID.
#[derive(Default)]
pub struct TaskTree {
    tasks: BTreeMap<Key, Task>,
    /// The parents that keep the link themselves, by the subtask.
    claimed: BTreeMap<Key, Uid>,
}

pub struct Task {
    pub source: Rc<ScannedEntry>,
    parent: Option<Uid>,
    pub is_open: bool,
    pub is_completed: bool,
}

fn key(calendar: &Calendar, uid: &Uid) -> Key {
    (calendar.id().to_owned(), uid.clone())
}

impl TaskTree {
    /// The tasks that can be read within a few seconds.
    pub async fn of(call: &Call, calendar: &Rc<Calendar>) -> Result<Self> {
        let call = call.for_at_most(TIME_FOR_PARENTS).quiet();
        Self::from_scan(
            &call,
            calendar,
            Scan::fetch(&call, std::slice::from_ref(calendar), Kind::Task, None).await,
        )
    }

    /// All the tasks, for a write that takes subtasks along. It fails if the server withholds one, and notes any that
    /// cannot be read.
    pub async fn whole(call: &Call, calendar: &Rc<Calendar>) -> Result<Self> {
        let scan = Scan::fetch(call, std::slice::from_ref(calendar), Kind::Task, None).await;
        if scan.is_withheld {
            return Err(ErrorKind::Dav.error(format!(
                "The server did not send all entries of {}, so a subtask could be left out. Try again.",
                calendar.id()
            )));
        }
        Self::from_scan(call, calendar, scan)
    }

    fn from_scan(call: &Call, calendar: &Rc<Calendar>, mut scan: Scan) -> Result<Self> {
        let calendars = std::slice::from_ref(calendar);
        scan.report_failures(1)?;
        call.draft()
            .into_iter()
            .for_each(|draft| draft.overlay(&mut scan.sources, calendars, Kind::Task));
        let mut tree = Self::default();
        for source in &scan.sources {
            tree.add(source, source.open()?.main_details());
        }
        Ok(tree)
    }

    pub fn add(&mut self, source: &Rc<ScannedEntry>, task: Details) {
        let Some(uid) = task.uid() else { return };
        self.claimed.extend(
            task.children()
                .map(|child| (key(&source.calendar, &child), uid.clone())),
        );
        self.tasks.insert(
            key(&source.calendar, &uid),
            Task {
                source: Rc::clone(source),
                parent: task.parent(),
                is_open: task.is_open(),
                is_completed: task.is_completed(),
            },
        );
    }

    /// `named` is the parent that the task itself names, which counts first.
    fn parent_of<'a>(&'a self, task: &Key, named: Option<&'a Uid>) -> Option<&'a Uid> {
        named
            .or_else(|| self.claimed.get(task))
            .filter(|&parent| *parent != task.1)
    }

    fn above(&self, task: &Key) -> Option<&Uid> {
        self.parent_of(task, self.tasks.get(task)?.parent.as_ref())
    }

    /// `lineage` is a task's UID, and that of the parent which it names.
    pub fn parent(
        &self,
        calendar: &Calendar,
        (uid, named): &(Uid, Option<Uid>),
    ) -> Option<&ScannedEntry> {
        Some(
            &self
                .tasks
                .get(&key(
                    calendar,
                    self.parent_of(&key(calendar, uid), named.as_ref())?,
                ))?
                .source,
        )
    }

    pub fn link(&self, calendar: &Calendar, mut view: EntryView) -> EntryView {
        view.parent_id = view
            .lineage
            .as_ref()
            .and_then(|lineage| self.parent(calendar, lineage))
            .map(ScannedEntry::id);
        view
    }

    /// The ids of the tasks directly under one.
    pub fn children_of(&self, parent: &Place) -> BTreeSet<String> {
        let is_the_parent = |task: &Task| task.source.cached.name == *parent.name();
        let above = |task| self.tasks.get(&key(&parent.calendar, self.above(task)?));
        let children = self
            .tasks
            .iter()
            .filter(|(task, _)| above(task).is_some_and(is_the_parent));
        children.map(|(_, task)| task.source.id()).collect()
    }

    /// Whether `task` is `ancestor`, or lies under it.
    pub fn descends(&self, calendar: &Calendar, task: &Uid, ancestor: &Uid) -> bool {
        let line = std::iter::successors(Some(task), |uid| self.above(&key(calendar, uid)));
        line.take(self.tasks.len() + 1).any(|uid| uid == ancestor)
    }

    /// All that lie under a task, each once and after its parent.
    pub fn under(&self, calendar: &Calendar, root: &Uid) -> Vec<&Task> {
        let mut children: BTreeMap<&Uid, Vec<_>> = BTreeMap::new();
        for (key, task) in self
            .tasks
            .iter()
            .filter(|(key, _)| key.0 == calendar.id() && key.1 != *root)
        {
            self.above(key)
                .into_iter()
                .for_each(|parent| children.entry(parent).or_default().push((&key.1, task)));
        }
        let (mut found, mut next) = (children.remove(root).unwrap_or_default(), 0);
        while let Some(&(uid, _)) = found.get(next) {
            found.extend(children.remove(uid).unwrap_or_default());
            next += 1;
        }
        found.into_iter().map(|(_, task)| task).collect()
    }
}

impl Call {
    /// The tasks of a calendar. A failed look-up is only a note.
    pub async fn task_tree(&self, calendar: &Rc<Calendar>) -> TaskTree {
        TaskTree::of(self, calendar).await.unwrap_or_else(|error| {
            self.note(message![
                "Its parent and its subtasks, if it has any, could not be looked up. ",
                error.message()
            ]);
            TaskTree::default()
        })
    }
}
