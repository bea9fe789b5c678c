//! The tool import_entries, and the one behind the command `import`.
//!
//! The file is split into entries, each is compared with what the calendar has under its UID, and
//! those that are new or newer become the steps of one bulk plan.

mod remarks;
mod result;
mod shared_uids;
mod verdict;

use super::arguments::Confirmable;
use super::describe;
use super::destination::default_destination;
use crate::calendar::Kind;
use crate::calendar::split::{Split, Unsplittable};
use crate::dav::registry::Calendar;
use crate::machine::error::{ErrorKind, Result, ToolError};
use crate::machine::query::Call;
use crate::machine::write::question::{BulkDeed, BulkQuestion, Question};
use crate::machine::write::{Approval, Plan, require_writable};
use remarks::Remarks;
use result::{ImportResult, Label};
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;
use verdict::{Judge, Verdict};

/// After so many entries the engine gets a turn, to show progress and to notice a signal.
const ENTRIES_AT_ONCE: usize = 200;

/// The arguments of import_entries.
#[derive(Deserialize, JsonSchema)]
pub struct ImportEntries {
    /// The text of an .ics file, from BEGIN:VCALENDAR on. For more than 200,000 characters, the
    /// user runs `caldav-mcp import`
    #[schemars(length(max = 200_000))]
    ics: String,
    /// Id or name. Default: the user's default calendar
    calendar_id: Option<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

/// The arguments of the command's tool. The driver has given the engine the file.
#[derive(Deserialize, JsonSchema)]
pub struct ImportFile {
    calendar_id: Option<String>,
    dry_run: Option<bool>,
}

/// Whether an import is to be made, or only described.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Write,
    DryRun,
}

pub async fn entries(call: &Call, arguments: ImportEntries) -> Result<Plan<ImportResult>> {
    plan(
        call,
        arguments.ics.as_bytes(),
        arguments.calendar_id,
        Purpose::Write,
    )
    .await
}

pub async fn file(call: &Call, arguments: ImportFile) -> Result<Plan<ImportResult>> {
    let file = call.uploaded().ok_or_else(ToolError::bug)?;
    let purpose = match arguments.dry_run {
        Some(true) => Purpose::DryRun,
        _ => Purpose::Write,
    };
    plan(call, file, arguments.calendar_id, purpose).await
}

async fn plan(
    call: &Call,
    file: &[u8],
    calendar_id: Option<String>,
    purpose: Purpose,
) -> Result<Plan<ImportResult>> {
    let split = Split::of(file).map_err(|reason| {
        let advice = advice_on(reason);
        ErrorKind::Arguments.error(format!("The file cannot be imported: {reason}. {advice}"))
    })?;
    if split.is_empty() && split.left_out.is_empty() {
        call.note("The file is a calendar without entries.");
    }
    let calendar = choose_calendar(call, &split, calendar_id).await?;
    let call = &call.unhurried().drafting();
    let judge = Judge::new(call, &calendar, &split).await?;

    let mut result = ImportResult::new(call.short_name(&calendar), &split);
    let mut remarks = Remarks::default();
    let (mut steps, mut labels, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
    for (mut piece, number) in split.pieces().zip(1..) {
        if number % ENTRIES_AT_ONCE == 0 {
            call.report(format!("Comparing entry {number} of {}", split.len()));
            call.let_others_run().await;
        }
        match judge.verdict_on(&mut piece).await? {
            Verdict::Unchanged => result.unchanged += 1,
            Verdict::SameRevision => {
                result.unchanged += 1;
                remarks.add_same_revision(&piece);
            }
            Verdict::Refused(reason) => result.refuse(Label::of(&piece), reason),
            Verdict::Write(step) => {
                remarks.add(&piece, &step);
                labels.push((Label::of(&piece), result.count(&step)));
                steps.push(step.write);
                replaced.extend(step.replacement.map(|(_, subject)| subject));
            }
        }
    }
    result.sort();
    let cautions = remarks.sentences();
    for caution in &cautions {
        call.note(caution.clone());
    }
    if steps.is_empty() || purpose == Purpose::DryRun {
        return Ok(Plan::answer(result));
    }
    let question = BulkQuestion {
        deed: BulkDeed::Import {
            new: result.new,
            replaced,
            unchanged: result.unchanged,
            refused: result.refused,
        },
        calendar: describe::calendar(call, &calendar),
        cautions,
    };
    let plan = Plan::of_steps(steps, |progress| result.after(progress, labels));
    Ok(plan
        .in_bulk(0)
        .asking(Approval::Needed, Question::Bulk(question)))
}

/// The calendar that the call names, or else the default one for the file's first kind of entry.
async fn choose_calendar(
    call: &Call,
    split: &Split<'_>,
    calendar_id: Option<String>,
) -> Result<Rc<Calendar>> {
    let Some(name) = calendar_id else {
        let kind = split
            .pieces()
            .next()
            .map_or(Kind::Event, |piece| piece.kind);
        return default_destination(call, kind).await;
    };
    let calendar = call.registry().find(&name)?;
    require_writable(&calendar)?;
    Ok(calendar)
}

/// What to do about a file that cannot be split.
fn advice_on(reason: Unsplittable) -> &'static str {
    match reason {
        Unsplittable::TooLarge | Unsplittable::TooManyEntries | Unsplittable::TooManyZoneCopies => {
            "Export it in parts, such as a few years at a time."
        }
        Unsplittable::WebPage => "Download the .ics file itself, not the page that offers it.",
        Unsplittable::NoCalendar => {
            "Give an .ics file, and unpack it first if it is in an archive."
        }
        Unsplittable::CutShort => "Download or export it again.",
        Unsplittable::OutsideCalendar { .. } => "Put it between those two lines.",
        Unsplittable::VCalendar => "Open it in a calendar app, and export it from there as .ics.",
    }
}
