//! The tool split_series.

use super::amendment::{Affected, Amendment};
use super::arguments::{Confirmable, EventChanges};
use super::describe;
use super::fields::Fields;
use super::notes::note_amendment;
use super::steps::require_attachments_in;
use super::target::{WriteTarget, require_etag};
use crate::calendar::edit::{self, Effect};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Depth, EntryView, Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflict, Proposal};
use crate::machine::query::selection::{Scope, Selection, id_of, locate, show};
use crate::machine::write::question::{Action, Deed, EntryQuestion, Loss, Times};
use crate::machine::write::{Approval, Handover, Notice, Operation, Origin, Plan, Summary, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The arguments of split_series.
#[derive(Deserialize, JsonSchema)]
pub struct SplitSeries {
    /// The first occurrence to change. A new start is that occurrence's
    id: String,
    /// Refuse if the entry has changed since this etag
    expected_etag: Option<String>,
    #[serde(flatten)]
    changes: EventChanges,
    #[serde(flatten)]
    _confirmable: Confirmable,
    // The names of the arguments whose `false` or 0 was taken for a filler.
    #[schemars(skip)]
    ignored: Vec<String>,
}

/// The result of split_series.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Split {
    id: String,
    old_id: String,
    event: EntryView,
    conflicts: Option<Vec<Conflict>>,
}

/// Plans to end a series before one occurrence, and to go on from there in a new series that has
/// the changes. At the first occurrence, it changes the series in place.
pub async fn series(call: &Call, arguments: SplitSeries) -> Result<Plan<Split>> {
    let fields = Fields::from(arguments.changes);
    let (place, slot) = call.resolve(&arguments.id, Kind::Event).await?;
    let (mut target, current) = WriteTarget::read(call, &place, Kind::Event).await?;
    if fields.makes_private() {
        target.learn_ownership(call, &place).await?;
    }
    require_etag(&current, arguments.expected_etag, Kind::Event)?;
    let (old, context, uid) = (&target.entry, target.editing(call), call.uuid());
    let first = locate(old, slot)?;
    let Some(cut) = first.slot else {
        return fail(
            "`id` must name one occurrence of a series: the first to change. Take its `id` or \
             `ref` from list_events.",
        );
    };
    if let Some(note) = fields.note_on_ignored(&arguments.ignored, old.details(&first)) {
        call.note(note);
    }
    let changes = fields.to_changes(call, &place, None).await?;
    // The head has the occurrences before the cut, if there are any, and the tail has the rest.
    let halves = edit::split(old, cut, uid, context)?;
    let (head, tail, new_place) = match &halves {
        Some((head, tail)) => (Some(head), tail, Place::fresh(&place.calendar, uid)),
        None => (None, old, place.clone()),
    };
    let selection = Selection::new(tail, Some(cut), Some(Scope::EntireSeries))?;
    let (new, effect) = if changes.is_empty() {
        let effect = Effect {
            slot: Some(cut),
            ..Effect::default()
        };
        (tail.clone(), effect)
    } else {
        edit::update(tail, selection.target, &changes, context)?
    };

    let subject = locate(&new, effect.slot).or_else(|_| locate(&new, None))?;
    let mut result = Split {
        id: id_of(&new_place, &new, None),
        old_id: id_of(&place, old, None),
        event: show(call, &new_place, &new, &subject, Depth::LISTING).await,
        conflicts: None,
    };
    if effect.changed_time() {
        let proposal = Proposal {
            place: &new_place,
            entry: &new,
            only: None,
            summary: None,
            replaces: Some(&place),
        };
        result.conflicts = conflicts::look(call, proposal).await.conflicts;
    }
    let mut summary = Summary::new(Action::Split, &result.id, result.event.when.as_deref());
    summary.when_in_own_zone = Times::of(&new, &subject).first_in_own_zone(call.viewer());
    if head.is_none() && effect.changed.is_empty() {
        call.note("That is the first occurrence and no field changes, so nothing was written.");
        return Ok(Plan::answer(result).with_summary(summary));
    }

    require_attachments_in(tail, &new)?;
    if head.is_some() && target.would_hide(&new) {
        return fail(
            "In somebody else's calendar this server (Nextcloud) hides a private entry from the \
             user too, and the old series is cut only once the new one has been seen. Split it \
             first, then make the new series private.",
        );
    }
    let (mut replace, mut scheduling) = target.replacement(call, current, head.unwrap_or(&new))?;
    // The attachments that the old series loses are not lost, since the new one has them.
    scheduling.losses.retain(|&loss| loss != Loss::Attachments);
    if let Some(draft) = call.draft() {
        if head.is_some() {
            draft.outdate_slots(&place, Some(cut));
        } else if effect.moves_slots {
            draft.outdate_slots(&place, None);
        }
    }
    let amendment = Amendment {
        old: tail,
        new: &new,
        selection: &selection,
        changes: &changes,
        effect: &effect,
        scheduling: &scheduling,
    };
    if !effect.changed.is_empty() {
        note_amendment(call, &amendment);
    }
    let (steps, question) = match head {
        None => {
            call.note(
                "That is the first occurrence, so the whole series was changed and not split.",
            );
            (vec![replace], amendment.question(call, &place))
        }
        Some(head) => {
            let question = EntryQuestion {
                deed: Deed::Split {
                    at: Times::of(old, &first),
                    kept: head.schedule.count(),
                    changed: effect.changed.clone(),
                },
                subject: describe::whole(call, &place, old),
                details: amendment.details(Affected::Later),
                consequences: scheduling.consequences(),
            };
            let from_old = Handover::taking_from(&place, &old.document.to_bytes());
            replace.handover = Some(Handover::giving_to(&new_place, &new.document.to_bytes()));
            (vec![creation(new_place, &new, from_old), replace], question)
        }
    };
    let plan = Plan::of_steps(steps, |_| result);
    Ok(plan
        .asking(Approval::Needed, question)
        .with_summary(summary))
}

/// The step that stores the new series. It comes first, so that no occurrence is ever missing.
fn creation(place: Place, series: &Entry, from_old: Handover) -> Write {
    let operation = Operation::Create {
        place,
        bytes: series.document.to_bytes(),
        origin: Origin::New,
    };
    Write {
        handover: Some(from_old),
        ..Write::new(Kind::Event, operation, Notice::None)
    }
}

impl ToolResult for Split {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.event.shorten(shortener.depth());
        conflicts::shorten(&mut self.conflicts, shortener);
    }
}
