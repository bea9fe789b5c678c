//! The links between tasks and their subtasks.
//!
//! A link is made by UID, within one calendar. Usually the subtask names its parent, but some apps
//! have the parent name its subtasks instead.

use super::Call;
use super::scan::Scan;
use super::scanned_entry::ScannedEntry;
use crate::calendar::Kind;
use crate::calendar::details::{Details, Uid};
use crate::dav::href::Name;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::present::EntryView;
use crate::message::message;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

/// How long a call waits for a calendar's tasks when it wants only their links.
const TIME_FOR_PARENTS: Duration = Duration::from_secs(10);

/// The tasks of some calendars, with the links between them.
#[derive(Default)]
pub struct TaskTree {
    tasks: BTreeMap<Key, Task>,
    /// For each subtask that a parent names, the UID of that parent.
    claimed_by: BTreeMap<Key, Uid>,
}

/// One task of a [`TaskTree`].
pub struct Task {
    pub source: Rc<ScannedEntry>,
    /// The parent that the task itself names.
    parent: Option<Uid>,
    pub is_open: bool,
    pub is_completed: bool,
}

/// What a link points to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    calendar_id: String,
    uid: Uid,
}

impl Key {
    fn new(calendar: &Calendar, uid: &Uid) -> Self {
        Self {
            calendar_id: calendar.id().to_owned(),
            uid: uid.clone(),
        }
    }
}

/// Building a tree.
impl TaskTree {
    /// Reads those tasks of a calendar that can be read within a few seconds.
    pub async fn of(call: &Call, calendar: &Rc<Calendar>) -> Result<Self> {
        let call = call.for_at_most(TIME_FOR_PARENTS).quiet();
        let scan = Scan::fetch(&call, std::slice::from_ref(calendar), Kind::Task, None).await;
        Self::from_scan(&call, calendar, scan)
    }

    /// Reads all tasks of a calendar, for a write that takes subtasks along. It fails if the server
    /// withholds one, and notes any that cannot be read.
    pub async fn whole(call: &Call, calendar: &Rc<Calendar>) -> Result<Self> {
        let scan = Scan::fetch(call, std::slice::from_ref(calendar), Kind::Task, None).await;
        if scan.is_withheld {
            return Err(ErrorKind::Dav.error(format!(
                "The server did not send all entries of {}, so a subtask could be left out. Try \
                 again.",
                calendar.id()
            )));
        }
        Self::from_scan(call, calendar, scan)
    }

    fn from_scan(call: &Call, calendar: &Rc<Calendar>, mut scan: Scan) -> Result<Self> {
        let calendars = std::slice::from_ref(calendar);
        scan.report_failures(calendars.len())?;
        if let Some(draft) = call.draft() {
            draft.overlay(&mut scan.sources, calendars, Kind::Task);
        }
        let mut tree = Self::default();
        for source in &scan.sources {
            tree.add(source, source.open()?.main_details());
        }
        Ok(tree)
    }

    /// Adds a task. One without a UID can have no links, and is left out.
    pub fn add(&mut self, source: &Rc<ScannedEntry>, details: Details) {
        let Some(uid) = details.uid() else { return };
        for child in details.children() {
            let child = Key::new(&source.calendar, &child);
            self.claimed_by.insert(child, uid.clone());
        }
        let task = Task {
            source: Rc::clone(source),
            parent: details.parent(),
            is_open: details.is_open(),
            is_completed: details.is_completed(),
        };
        self.tasks.insert(Key::new(&source.calendar, &uid), task);
    }
}

/// Following the links.
impl TaskTree {
    /// Finds the parent of the task that is shown in that view.
    pub fn parent(&self, calendar: &Calendar, view: &EntryView) -> Option<&ScannedEntry> {
        let lineage = view.lineage.as_ref()?;
        let uid = self.parent_uid(&Key::new(calendar, &lineage.uid), lineage.parent.as_ref())?;
        Some(&self.tasks.get(&Key::new(calendar, uid))?.source)
    }

    /// Fills in the view's `parent_id`.
    pub fn link(&self, calendar: &Calendar, mut view: EntryView) -> EntryView {
        view.parent_id = self.parent(calendar, &view).map(ScannedEntry::id);
        view
    }

    /// The names of the tasks directly under the one at that place.
    pub fn children_of(&self, place: &Place) -> BTreeSet<Name> {
        let mut children = BTreeSet::new();
        for (key, task) in &self.tasks {
            if let Some(uid) = self.above(key)
                && let Some(parent) = self.tasks.get(&Key::new(&place.calendar, uid))
                && parent.source.is_at(place)
            {
                children.insert(task.source.cached.name.clone());
            }
        }
        children
    }

    /// Whether `task` is `ancestor`, or lies under it.
    pub fn descends(&self, calendar: &Calendar, task: &Uid, ancestor: &Uid) -> bool {
        let upwards = std::iter::successors(Some(task), |uid| self.stored_parent(calendar, uid));
        // The links may form a circle, so the walk ends when it could have seen every task.
        let max_steps = self.tasks.len() + 1;
        upwards.take(max_steps).any(|uid| uid == ancestor)
    }

    /// Lists all tasks that lie under `root`, each once and after its parent.
    pub fn under(&self, calendar: &Calendar, root: &Uid) -> Vec<&Task> {
        let mut children: BTreeMap<&Uid, Vec<_>> = BTreeMap::new();
        for (key, task) in &self.tasks {
            if key.calendar_id == calendar.id()
                && key.uid != *root
                && let Some(parent) = self.above(key)
            {
                children.entry(parent).or_default().push((&key.uid, task));
            }
        }
        let mut found = children.remove(root).unwrap_or_default();
        let mut next = 0;
        while let Some(&(uid, _)) = found.get(next) {
            found.extend(children.remove(uid).unwrap_or_default());
            next += 1;
        }
        found.into_iter().map(|(_, task)| task).collect()
    }

    /// The UID of the parent that the task with that UID has in the calendar.
    pub fn stored_parent(&self, calendar: &Calendar, task: &Uid) -> Option<&Uid> {
        self.above(&Key::new(calendar, task))
    }

    /// The UID of the parent of a task in the tree.
    fn above(&self, task: &Key) -> Option<&Uid> {
        self.parent_uid(task, self.tasks.get(task)?.parent.as_ref())
    }

    /// The UID of a task's parent. The one that the task has `named` wins over one that claims it.
    fn parent_uid<'a>(&'a self, task: &Key, named: Option<&'a Uid>) -> Option<&'a Uid> {
        let parent = named.or_else(|| self.claimed_by.get(task))?;
        (*parent != task.uid).then_some(parent)
    }
}

impl Call {
    /// Reads the tasks of a calendar. If that fails, it adds a note and gives an empty tree.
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
