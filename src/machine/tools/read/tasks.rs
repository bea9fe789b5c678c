//! list_tasks.

use crate::calendar::budget::Budget;
use crate::calendar::clock::Instant;
use crate::calendar::details::Details;
use crate::calendar::{Kind, Occurrence, Window};
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::query::page::{Listing, PageArguments, Summary};
use crate::machine::query::scan::{Hit, Scan};
use crate::machine::query::subtasks::TaskTree;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::view::{EntryView, counted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// For finding a task's earliest open occurrence, which is nearly always its first.
const STEPS_FOR_A_TASK: i64 = 50_000;

#[derive(Deserialize, JsonSchema)]
pub struct ListTasks {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
    /// Also completed and cancelled tasks
    #[serde(default)]
    include_completed: bool,
    /// Only tasks without a date. Takes no from or to
    #[serde(default)]
    undated: bool,
    /// Only open tasks that are late, however old. Takes no from or to
    #[serde(default)]
    overdue: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskList {
    tasks: Vec<EntryView>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, arguments: ListTasks) -> Result<TaskList> {
    let names_a_range = arguments.window.names_a_range();
    let mut listing = Listing::new(call, "tasks", arguments.window, arguments.page, Reach::LISTING)?;
    let with_closed = listing.mode("closed", arguments.include_completed)?;
    let (only_undated, only_overdue) =
        (listing.mode("undated", arguments.undated)?, listing.mode("overdue", arguments.overdue)?);
    listing.shows_window = !only_undated && !only_overdue;
    if only_overdue && (only_undated || with_closed) {
        return fail(
            "An overdue task is open and has a date, so `overdue` cannot go with `undated` or `include_completed`. Make two calls.",
        );
    } else if names_a_range && !listing.shows_window {
        return fail("`undated` and `overdue` take no `from` or `to`. Leave those out.");
    }

    let mut scan = Scan::of(call, &listing.calendars, Kind::Task, None).await?;
    let (mut undated, mut overdue) = (Vec::new(), Vec::new());
    let (mut tree, mut left_out) = (TaskTree::default(), LeftOut::default());
    let steps = scan.share_of_steps().min(STEPS_FOR_A_TASK);
    for source in scan.sources.clone() {
        let (entry, budget) = (source.open()?, Budget::new(steps));
        tree.add(&source, entry.main_details());
        let earliest = entry.open_occurrences(&budget).next();
        let hit = |occurrence| Hit { source: Rc::clone(&source), occurrence };
        let whole = source.schedule.whole();
        if whole.anchor().is_none() && (with_closed || earliest.is_some()) {
            undated.push(hit(whole));
        }
        // An occurrence that was postponed may be followed by one that is late.
        let is_late = |occurrence: &Occurrence| occurrence.is_past_due(call.viewer(), call.now);
        let late = entry
            .open_occurrences(&budget)
            .find(|other| is_late(other) || !source.schedule.is_override(other))
            .filter(is_late);
        overdue.extend(late.map(hit));
        left_out.count(late.or(earliest), late.is_some(), &listing.window);
        if budget.ran_out() && only_overdue {
            scan.bound(&source);
        }
        for flaw in source
            .schedule
            .flaws
            .iter()
            .filter(|flaw| !listing.shows_window && earliest.is_some() && flaw.may_hide_time())
        {
            scan.missing_entry(source.id(), &flaw.to_string());
        }
    }

    let hits = match (only_undated, only_overdue) {
        (true, _) => undated,
        (_, true) => overdue,
        _ => {
            let hits = scan.expand_where(&listing.window, (!with_closed).then_some(|task: Details| task.is_open()))?;
            left_out.note(call);
            hits
        }
    };
    let (tasks, summary) = listing.page(call, hits, scan.bounded, |hit, view| tree.link(&hit.source.calendar, view))?;
    Ok(TaskList { tasks, summary })
}

/// The open tasks that a window does not show.
#[derive(Default)]
struct LeftOut {
    undated: usize,
    overdue: usize,
    /// Begun before the window, with no due date.
    ongoing: Vec<Instant>,
    later: usize,
}

impl LeftOut {
    fn count(&mut self, open: Option<Occurrence>, is_late: bool, window: &Window) {
        let Some(open) = open.filter(|open| !open.overlaps(Kind::Task, window)) else { return };
        match open.anchor().map(|anchor| window.zone.start_of(anchor)) {
            None => self.undated += 1,
            Some(_) if is_late => self.overdue += 1,
            Some(start) if start >= window.to => self.later += 1,
            Some(start) => self.ongoing.extend(open.end.is_none().then_some(start)),
        }
    }

    fn note(self, call: &Call) {
        let earliest = self.ongoing.iter().min().map(|&start| call.viewer().wall(start).iso_date()).unwrap_or_default();
        for (count, what, advice) in [
            (self.undated, "undated open task", ". Ask with undated=true".to_owned()),
            (self.overdue, "overdue open task", ". Ask with overdue=true".to_owned()),
            (self.ongoing.len(), "open task", format!(" begun earlier, with no due date. Ask with from={earliest}")),
            (self.later, "open task", " after this window. Ask with a later `to`".to_owned()),
        ] {
            if count > 0 {
                call.note(format!("Not listed: {}{advice}.", counted(count, what)));
            }
        }
    }
}
