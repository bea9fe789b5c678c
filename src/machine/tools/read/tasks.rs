//! list_tasks, which lists tasks by their date or by their state.

use crate::calendar::budget::Budget;
use crate::calendar::clock::Instant;
use crate::calendar::details::Details;
use crate::calendar::{Entry, Kind, Occurrence, Window};
use crate::machine::account::Discovery;
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::present::rows::TaskRow;
use crate::machine::present::{EntryView, Shortener, ToolResult, counted};
use crate::machine::query::filter::{Filter, Matcher};
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::Scan;
use crate::machine::query::subtasks::TaskTree;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::query::{Call, ListingKind, Mode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The steps for finding a task's earliest open occurrence, which is nearly always its first.
pub const STEPS_FOR_A_TASK: i64 = 50_000;

/// The arguments of list_tasks.
#[derive(Deserialize, JsonSchema)]
pub struct ListTasks {
    /// Late, dated and undated, a repeating task once. Takes no from or to
    #[serde(default)]
    all_open: bool,
    /// Words to find, at any date unless from or to is given
    #[schemars(length(max = 1000))]
    query: Option<String>,
    /// Only this task's subtasks, likewise
    parent_id: Option<String>,
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
    /// Also completed and cancelled tasks
    #[serde(default)]
    include_completed: bool,
    /// Only those without a date
    #[serde(default)]
    undated: bool,
    /// Only late ones, however old
    #[serde(default)]
    overdue: bool,
    /// Only those completed since this date or time, whenever due
    completed_from: Option<String>,
    /// Only those completed before it
    completed_to: Option<String>,
}

/// A page of tasks. It has either `tasks` or `rows`, depending on the view.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct TaskList {
    tasks: Option<Vec<EntryView>>,
    rows: Option<Vec<TaskRow>>,
    #[serde(flatten)]
    summary: Summary,
}

/// Which tasks a call asks for.
#[derive(Clone, Copy, PartialEq)]
enum Which {
    /// Each occurrence that starts or is due in the window.
    InWindow,
    Undated,
    Overdue,
    /// Each task once, whatever its date.
    AnyDate,
    /// Each task or occurrence that was completed in the time that the filter gives.
    Completed,
}

/// What a call of list_tasks asks for.
struct Question {
    listing: Listing,
    which: Which,
    /// Whether completed and cancelled tasks are listed too.
    with_closed: bool,
}

pub async fn list(call: &Call, arguments: ListTasks) -> Result<TaskList> {
    let question = Question::new(call, arguments)?;
    let listing = &question.listing;
    let mut scan = Scan::of(call, listing, Kind::Task, None).await?;
    let (hits, tree) = question.find(call, &mut scan).await?;
    if !listing.is_agenda() {
        let shape = |hit: &Hit, view| tree.link(&hit.source.calendar, view);
        let (tasks, summary) = listing.page(call, &scan, &hits, shape)?;
        return Ok(TaskList {
            tasks: Some(tasks),
            rows: None,
            summary,
        });
    }
    let mut calendars = call.known_calendars();
    let shape = |hit: &Hit, view| {
        let calendar = &hit.source.calendar;
        let parent = tree.parent(calendar, &view);
        let mut row = TaskRow::new(&hit.occurrence, view, hit.short_ref(), &listing.display);
        row.parent = parent.map(|parent| parent.short_ref(None));
        if call.config().has_several_accounts() {
            row.calendar = Some(calendars.name_in_rows(calendar));
        }
        row
    };
    let (rows, summary) = listing.page(call, &scan, &hits, shape)?;
    Ok(TaskList {
        tasks: None,
        rows: Some(rows),
        summary,
    })
}

impl Question {
    /// Reads the arguments, and refuses those that contradict each other.
    fn new(call: &Call, arguments: ListTasks) -> Result<Self> {
        let (window, page) = (arguments.window, arguments.page);
        let names_a_range = window.names_a_range();
        let mut filter = Filter::of_words(arguments.query);
        filter.parent_id = arguments.parent_id;
        filter.completed_from = arguments.completed_from;
        filter.completed_to = arguments.completed_to;
        let filter = page.filter(filter)?;
        let is_search = filter.narrows() || filter.parent_id.is_some();
        let kind = ListingKind::Tasks;
        let mut listing = Listing::new(call, kind, window, page, filter, Reach::LISTING)?;

        let with_closed = listing.mode(Mode::WithClosed, arguments.include_completed)?;
        let undated = listing.mode(Mode::Undated, arguments.undated)?;
        let overdue = listing.mode(Mode::Overdue, arguments.overdue)?;
        let by_completion = listing.filter.completed_within().is_some();
        let limits_dates = names_a_range || undated || overdue || by_completion;
        let searches_all = listing.is_first_page() && is_search && !limits_dates;
        let any_date = listing.mode(Mode::AnyDate, arguments.all_open || searches_all)?;

        if by_completion && (names_a_range || any_date || undated || overdue) {
            return fail(
                "`completed_from` and `completed_to` go by the time of completion. Leave out \
                 `from`, `to`, `all_open`, `undated` and `overdue`.",
            );
        }
        if overdue && (undated || with_closed) {
            return fail(
                "An overdue task is open and has a date, so `overdue` cannot go with `undated` or \
                 `include_completed`. Make two calls.",
            );
        }
        if names_a_range && (any_date || undated || overdue) {
            return fail(
                "`all_open`, `undated` and `overdue` take no `from` or `to`. Leave those out.",
            );
        }
        if any_date && (undated || overdue) {
            return fail(
                "`all_open` has the undated and the overdue tasks already. Leave `undated` and \
                 `overdue` out.",
            );
        }
        let which = if by_completion {
            Which::Completed
        } else if any_date {
            Which::AnyDate
        } else if undated {
            Which::Undated
        } else if overdue {
            Which::Overdue
        } else {
            Which::InWindow
        };
        listing.shows_window = which == Which::InWindow;
        Ok(Self {
            listing,
            which,
            with_closed,
        })
    }

    /// Finds the occurrences to list, and the tree in which their parents can be looked up.
    async fn find(&self, call: &Call, scan: &mut Scan<'_>) -> Result<(Vec<Hit>, TaskTree)> {
        let Listing { window, filter, .. } = &self.listing;
        let mut tree = match &filter.parent_id {
            Some(id) => keep_subtasks_of(call, id, scan).await?,
            None => TaskTree::default(),
        };
        let matcher = filter.matcher();
        let passes = |task: Details, account: &Discovery| {
            let admits = |matcher: &Matcher| matcher.admits(task, account);
            matcher.as_ref().is_none_or(admits)
        };
        let (mut hits, mut left_out) = (Vec::new(), LeftOut::default());
        let steps = scan.share_of_steps().min(STEPS_FOR_A_TASK);
        for source in scan.sources.clone() {
            let (entry, account) = (source.open()?, call.discovery(&source.calendar));
            if filter.parent_id.is_none() {
                tree.add(&source, entry.main_details());
            }
            if let Some(within) = filter.completed_within() {
                let whole = entry.main_details();
                if entry.schedule.recurs() && passes(whole, account) && whole.is_open() {
                    left_out.repeating += 1;
                }
                for occurrence in stored_occurrences(&entry) {
                    let task = entry.details(&occurrence);
                    match task.completed() {
                        _ if !task.is_completed() || !passes(task, account) => {}
                        Some(time) if within.contains(&time) => {
                            scan.report_all_flaws(&source, occurrence.slot);
                            hits.push(Hit::new(&source, occurrence));
                        }
                        Some(_) => {}
                        None => left_out.completed_at_no_time += 1,
                    }
                }
                continue;
            }
            let budget = Budget::new(steps);
            let progress = Progress::of(call, &entry, &budget);
            let shown = self.representative(&entry, &progress);
            let shown = shown.filter(|occurrence| passes(entry.details(occurrence), account));
            if self.which == Which::InWindow {
                if let Some(open) = shown {
                    left_out.count(&open, &progress, window);
                }
                continue;
            }
            if budget.ran_out() && self.which != Which::Undated {
                scan.mark_bounded(&source);
            }
            if let Some(occurrence) = shown {
                scan.report_all_flaws(&source, occurrence.slot);
                hits.push(Hit::new(&source, occurrence));
            } else if progress.earliest.is_some() {
                // The task may be missing only because a time of it could not be read.
                for &flaw in &source.schedule.flaws {
                    if flaw.may_hide_time() {
                        scan.report_flaw(&source, None, flaw);
                    }
                }
            }
        }
        if self.which == Which::InWindow {
            hits = scan.expand_where(window, &|task, account| {
                (self.with_closed || task.is_open()) && passes(task, account)
            })?;
        }
        left_out.note(call);
        Ok((hits, tree))
    }

    /// The one occurrence that stands for a task in this listing, if any does. For a window it is
    /// the open occurrence by which the task counts as left out.
    fn representative(&self, entry: &Entry, progress: &Progress) -> Option<Occurrence> {
        let open = progress.late.or(progress.earliest);
        let whole = entry.schedule.whole();
        let has_wanted_state = self.with_closed || progress.earliest.is_some();
        match self.which {
            Which::Completed => None,
            Which::InWindow => open,
            Which::Overdue => progress.late,
            Which::Undated => (has_wanted_state && whole.anchor().is_none()).then_some(whole),
            Which::AnyDate => open.or(has_wanted_state.then_some(whole)),
        }
    }
}

/// The task as a whole, and each of its occurrences that has a part of its own. Only those can have
/// a time of completion.
fn stored_occurrences(task: &Entry) -> Vec<Occurrence> {
    let mut occurrences: Vec<_> = task.schedule.overridden().collect();
    let whole = task.schedule.whole();
    // An entry that has only overrides takes one of them for its whole.
    if occurrences.iter().all(|one| one.part != whole.part) {
        occurrences.push(whole);
    }
    occurrences
}

/// Narrows the scan to the subtasks of the task with that id, and gives the tree of its calendar.
async fn keep_subtasks_of(call: &Call, id: &str, scan: &mut Scan<'_>) -> Result<TaskTree> {
    let about_it = |error: ToolError| error.about("`parent_id`");
    let (parent, _) = call.resolve(id, Kind::Task).await.map_err(about_it)?;
    // A parent that is gone must be an error, and not a task without subtasks.
    call.read(&parent, Kind::Task).await.map_err(about_it)?;
    let tree = TaskTree::of(call, &parent.calendar).await?;
    let children = tree.children_of(&parent);
    scan.sources
        .retain(|task| task.is_in(&parent.calendar) && children.contains(&task.cached.name));
    Ok(tree)
}

/// How far a task has got. One that does not repeat has a single occurrence.
pub struct Progress {
    /// Its first open occurrence.
    earliest: Option<Occurrence>,
    /// Its first open occurrence that is past its due time.
    pub late: Option<Occurrence>,
}

impl Progress {
    pub fn of(call: &Call, task: &Entry, budget: &Budget) -> Self {
        let earliest = task.open_occurrences(budget).next();
        let mut late = None;
        for occurrence in task.open_occurrences(budget) {
            if occurrence.is_past_due(call.viewer(), call.now) {
                late = Some(occurrence);
                break;
            }
            // Only an occurrence that was postponed can be followed by one that is late.
            if !task.schedule.is_override(&occurrence) {
                break;
            }
        }
        Self { earliest, late }
    }
}

/// A count of the tasks that a listing does not show although they may be wanted, by the reason.
#[derive(Default)]
struct LeftOut {
    undated: usize,
    overdue: usize,
    /// The starts of the tasks that began before the window and have no due date.
    ongoing: Vec<Instant>,
    later: usize,
    /// The completed tasks that do not say when they were completed.
    completed_at_no_time: usize,
    /// The open tasks that repeat. Completing one moves it on, and leaves no time of completion.
    repeating: usize,
}

impl LeftOut {
    /// Counts a task by that open occurrence, unless the occurrence is in the window.
    fn count(&mut self, open: &Occurrence, progress: &Progress, window: &Window) {
        if open.overlaps(Kind::Task, window) {
            return;
        }
        match open.anchor().map(|anchor| window.zone.start_of(anchor)) {
            None => self.undated += 1,
            Some(_) if progress.late.is_some() => self.overdue += 1,
            Some(start) if start >= window.to => self.later += 1,
            Some(start) if open.end.is_none() => self.ongoing.push(start),
            Some(_) => {}
        }
    }

    /// Tells a model how to list each kind of task that was left out.
    fn note(self, call: &Call) {
        let note = |count, noun, rest: &str| {
            if count > 0 {
                call.note_usage(format!("Not listed: {}{rest}.", counted(count, noun)));
            }
        };
        note(self.undated, "undated open task", ". Ask with undated=true");
        note(self.overdue, "overdue open task", ". Ask with overdue=true");
        if let Some(&earliest) = self.ongoing.iter().min() {
            let day = call.viewer().wall(earliest).iso_date();
            let rest = format!(" begun earlier, with no due date. Ask with from={day}");
            note(self.ongoing.len(), "open task", &rest);
        }
        let rest = " after this window. Ask with a later `to`";
        note(self.later, "open task", rest);
        let rest = " with no time of completion. Ask with all_open and include_completed";
        note(self.completed_at_no_time, "completed task", rest);
        let rest = " whose earlier completions may not be stored";
        note(self.repeating, "repeating task", rest);
    }
}

impl ToolResult for TaskList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for entry in self.tasks.iter_mut().flatten() {
            entry.shorten(shortener.depth());
        }
        for row in self.rows.iter_mut().flatten() {
            shortener.texts("rows", row.texts());
        }
        self.summary.shorten(shortener);
    }
}
