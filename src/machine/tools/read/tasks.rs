//! list_tasks.

use crate::calendar::budget::Budget;
use crate::calendar::clock::Instant;
use crate::calendar::details::Details;
use crate::calendar::{Kind, Occurrence, Window};
use crate::machine::error::{Result, fail};
use crate::machine::present::agenda::TaskRow;
use crate::machine::present::{EntryView, counted};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::filter::Filter;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::{Hit, Scan};
use crate::machine::query::subtasks::TaskTree;
use crate::machine::query::window::{Reach, WindowArguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// For finding a task's earliest open occurrence, which is nearly always its first.
const STEPS_FOR_A_TASK: i64 = 50_000;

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
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct TaskList {
    tasks: Option<Vec<EntryView>>,
    rows: Option<Vec<TaskRow>>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Clone, Copy, PartialEq)]
enum Which {
    InWindow,
    Undated,
    Overdue,
    All,
}

pub async fn list(call: &Call, arguments: ListTasks) -> Result<TaskList> {
    let names_a_range = arguments.window.names_a_range();
    let mut filter = Filter::of_words(arguments.query);
    filter.parent_id = arguments.parent_id;
    let filter = arguments.page.filter(filter)?;
    let mut listing = Listing::new(
        call,
        "tasks",
        arguments.window,
        arguments.page,
        filter,
        Reach::LISTING,
    )?;
    let with_closed = listing.mode("closed", arguments.include_completed)?;
    let (undated, overdue) = (
        listing.mode("undated", arguments.undated)?,
        listing.mode("overdue", arguments.overdue)?,
    );
    let is_search =
        listing.is_first_page() && (listing.filter.narrows() || listing.filter.parent_id.is_some());
    let all = listing.mode(
        "all",
        arguments.all_open || (is_search && !names_a_range && !undated && !overdue),
    )?;
    let wanted = match (undated, overdue, all) {
        (_, true, _) if undated || with_closed => {
            return fail(
                "An overdue task is open and has a date, so `overdue` cannot go with `undated` or `include_completed`. Make two calls.",
            );
        }
        (false, false, false) => Which::InWindow,
        _ if names_a_range => {
            return fail(
                "`all_open`, `undated` and `overdue` take no `from` or `to`. Leave those out.",
            );
        }
        (true, _, false) => Which::Undated,
        (_, true, false) => Which::Overdue,
        (false, false, true) => Which::All,
        _ => {
            return fail(
                "`all_open` has the undated and the overdue tasks already. Leave `undated` and `overdue` out.",
            );
        }
    };
    listing.shows_window = wanted == Which::InWindow;

    let mut scan = Scan::of(call, &listing.calendars, Kind::Task, None).await?;
    let (hits, tree) = find(call, &listing, &mut scan, wanted, with_closed).await?;
    if !listing.is_agenda {
        let (tasks, summary) = listing.page(call, &hits, scan.bounded, |hit, view| {
            tree.link(&hit.source.calendar, view)
        })?;
        return Ok(TaskList {
            tasks: Some(tasks),
            rows: None,
            summary,
        });
    }
    let (rows, summary) = listing.page(call, &hits, scan.bounded, |hit, view| {
        let parent = view
            .lineage
            .as_ref()
            .and_then(|lineage| tree.parent(&hit.source.calendar, lineage));
        let parent = parent.map(|parent| parent.short_ref(None));
        let mut row = TaskRow::new(
            &hit.occurrence,
            view,
            hit.short_ref(),
            parent,
            &listing.display,
        );
        row.calendar
            .take_if(|_| !call.config().has_several_accounts());
        row
    })?;
    Ok(TaskList {
        tasks: None,
        rows: Some(rows),
        summary,
    })
}

async fn find(
    call: &Call,
    listing: &Listing,
    scan: &mut Scan<'_>,
    wanted: Which,
    with_closed: bool,
) -> Result<(Vec<Hit>, TaskTree)> {
    let (mut tree, mut left_out, mut hits) = (TaskTree::default(), LeftOut::default(), Vec::new());
    let is_of_children = listing.filter.parent_id.is_some();
    if let Some(id) = &listing.filter.parent_id {
        let (parent, _) = call
            .resolve(id, Kind::Task)
            .await
            .map_err(|error| error.about("`parent_id`"))?;
        call.read(&parent, Kind::Task)
            .await
            .map_err(|error| error.about("`parent_id`"))?;
        tree = TaskTree::of(call, &parent.calendar).await?;
        let children = tree.children_of(&parent);
        scan.sources
            .retain(|source| children.contains(&source.id()));
    }
    let test = listing.filter.test();
    let passes = |task: Details, own: &_| test.as_ref().is_none_or(|test| test(task, own));
    let steps = scan.share_of_steps().min(STEPS_FOR_A_TASK);
    for source in scan.sources.clone() {
        let (entry, budget) = (source.open()?, Budget::new(steps));
        if !is_of_children {
            tree.add(&source, entry.main_details());
        }
        let earliest = entry.open_occurrences(&budget).next();
        // An occurrence that was postponed may be followed by one that is late.
        let is_late = |occurrence: &Occurrence| occurrence.is_past_due(call.viewer(), call.now);
        let late = entry
            .open_occurrences(&budget)
            .find(|other| is_late(other) || !source.schedule.is_override(other))
            .filter(is_late);
        let whole = Some(source.schedule.whole()).filter(|_| with_closed || earliest.is_some());
        let shown = match wanted {
            Which::Undated => whole.filter(|whole| whole.anchor().is_none()),
            Which::Overdue => late,
            Which::All | Which::InWindow => {
                late.or(earliest).or(whole.filter(|_| wanted == Which::All))
            }
        };
        let shown = shown.filter(|occurrence| {
            passes(
                entry.details(occurrence),
                &call.discovery(&source.calendar).own,
            )
        });
        if wanted == Which::InWindow {
            left_out.count(shown, late.is_some(), &listing.window);
            continue;
        }
        if budget.ran_out() && wanted != Which::Undated {
            scan.bound(&source);
        }
        if let Some(occurrence) = shown {
            let hit = Hit { source, occurrence };
            scan.report_listed(&hit);
            hits.push(hit);
        } else if earliest.is_some() {
            let hiding = source
                .schedule
                .flaws
                .iter()
                .filter(|flaw| flaw.may_hide_time());
            hiding.for_each(|&flaw| scan.report_flaw(&source, flaw));
        }
    }
    if wanted == Which::InWindow {
        hits = scan.expand_where(
            &listing.window,
            Some(|task: Details, own: &_| (with_closed || task.is_open()) && passes(task, own)),
        )?;
        left_out.note(call);
    }
    Ok((hits, tree))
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
        let Some(open) = open.filter(|open| !open.overlaps(Kind::Task, window)) else {
            return;
        };
        match open.anchor().map(|anchor| window.zone.start_of(anchor)) {
            None => self.undated += 1,
            Some(_) if is_late => self.overdue += 1,
            Some(start) if start >= window.to => self.later += 1,
            Some(start) => self.ongoing.extend(open.end.is_none().then_some(start)),
        }
    }

    fn note(self, call: &Call) {
        let earliest = self
            .ongoing
            .iter()
            .min()
            .map(|&start| call.viewer().wall(start).iso_date())
            .unwrap_or_default();
        for (count, what, advice) in [
            (
                self.undated,
                "undated open task",
                ". Ask with undated=true".to_owned(),
            ),
            (
                self.overdue,
                "overdue open task",
                ". Ask with overdue=true".to_owned(),
            ),
            (
                self.ongoing.len(),
                "open task",
                format!(" begun earlier, with no due date. Ask with from={earliest}"),
            ),
            (
                self.later,
                "open task",
                " after this window. Ask with a later `to`".to_owned(),
            ),
        ] {
            if count > 0 {
                call.note_usage(format!("Not listed: {}{advice}.", counted(count, what)));
            }
        }
    }
}

impl ToolResult for TaskList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for entry in self.tasks.iter_mut().flatten() {
            entry.shorten(shortener.depth());
        }
        shortener.texts(
            "rows",
            self.rows.iter_mut().flatten().flat_map(TaskRow::texts),
        );
        self.summary.shorten(shortener);
    }
}
