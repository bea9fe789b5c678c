//! The argument `skip` of create_event.

use crate::calendar::Entry;
use crate::calendar::edit::{self, Context, Gap};
use crate::calendar::zone::Zone;
use crate::machine::error::Result;
use crate::machine::present::counted;
use crate::machine::query::{Call, window};
use crate::text::listed;

/// A note lists at most so many dates.
const MAX_LISTED: usize = 20;
/// What may stand between the two ends of a range.
const SEPARATORS: [&str; 3] = ["/", "..", " to "];

/// Leaves the dates and ranges in `items` out of a new series, and notes what that has come to.
///
/// People give whole lists of holidays, most of which miss the series. So an item that hits nothing
/// is no error.
pub fn leave_out(call: &Call, series: Entry, items: &[String], context: Context) -> Result<Entry> {
    let zone = series
        .schedule
        .anchor()
        .map_or(call.viewer(), |first| &first.frame.zone)
        .clone();
    let gaps = items.iter().map(|item| parse(call, item, &zone));
    let gaps = gaps.collect::<Result<Vec<_>>>()?;
    let skipped = edit::skip(series, &gaps, context)?;

    let mut note = if skipped.slots.is_empty() {
        "Nothing is left out.".to_owned()
    } else {
        let dates = skipped
            .slots
            .iter()
            .map(|&slot| zone.wall_of(slot).readable_date());
        let count = counted(skipped.slots.len(), "occurrence");
        format!("Left out: {count}, on {}.", listed(dates, MAX_LISTED))
    };
    if !skipped.empty_gaps.is_empty() {
        // These have been parsed, so they hold nothing but dates and times.
        let misses = skipped
            .empty_gaps
            .iter()
            .map(|&index| items[index].trim().to_owned());
        note += &format!(
            " The series has no occurrence on {}.",
            listed(misses, MAX_LISTED)
        );
    }
    // A rule's COUNT includes what is left out, which a model may not expect.
    if let Some(count) = skipped.entry.schedule.count() {
        note += &format!(" It has {} in all.", counted(count, "occurrence"));
    }
    call.note(note);
    Ok(skipped.entry)
}

/// Parses a date, a time, or a range of either.
fn parse(call: &Call, item: &str, zone: &Zone) -> Result<Gap> {
    let ends = SEPARATORS
        .iter()
        .find_map(|separator| item.split_once(separator));
    let (first, last) = ends.unwrap_or((item, item));
    Ok(Gap {
        first: window::instant(call, "skip", first, zone)?,
        last: window::instant(call, "skip", last, zone)?,
    })
}
