//! split_series.

use super::fields::FieldsOf;
use super::loss::Loss;
use super::question::{self, Confirmable};
use super::remarks::{self, Affected, Amendment};
use super::steps::require_attachments_in;
use super::target::WriteTarget;
use super::update::EventChanges;
use crate::calendar::edit::{self, Effect};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Depth, EntryView};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflict, Proposal};
use crate::machine::query::selection::{Scope, Selection, id_of, locate, show};
use crate::machine::write::{Asking, Handover, Notice, Operation, Origin, Plan, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct SplitSeries {
    /// The first occurrence to change. A new start is that occurrence's
    id: String,
    /// Refuse if the entry has changed since this etag
    expected_etag: Option<String>,
    #[serde(flatten)]
    fields: FieldsOf<EventChanges>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Split {
    id: String,
    old_id: String,
    event: EntryView,
    conflicts: Option<Vec<Conflict>>,
}

pub async fn series(call: &Call, arguments: SplitSeries) -> Result<Plan<Split>> {
    let (place, slot) = call.resolve(&arguments.id, Kind::Event).await?;
    let (held, current) = WriteTarget::read(call, &place, Kind::Event).await?;
    let held = held
        .minding_privacy(call, &place, arguments.fields.0.private)
        .await?;
    super::update::require_etag(&current, arguments.expected_etag, Kind::Event)?;
    let (old, context, uid) = (&held.entry, held.editing(call), call.uuid());
    let first = locate(old, slot)?;
    let Some(cut) = first.slot else {
        return fail(
            "`id` must name one occurrence of a series: the first to change. Take its `id` or `ref` from list_events.",
        );
    };
    arguments
        .fields
        .0
        .note_on_ignored(old.details(&first))
        .into_iter()
        .for_each(|note| call.note(note));
    let changes = arguments.fields.0.into_changes(call, &place, None).await?;
    let halves = edit::split(old, cut, uid, context)?;
    let (home, tail) = halves.as_ref().map_or((place.clone(), old), |(_, tail)| {
        (Place::fresh(&place.calendar, uid), tail)
    });
    let selection = Selection::new(tail, Some(cut), Some(Scope::EntireSeries))?;
    let (new, effect) = match changes.is_empty() {
        true => (
            tail.clone(),
            Effect {
                slot: Some(cut),
                ..Effect::default()
            },
        ),
        false => edit::update(tail, selection.target, &changes, context)?,
    };

    let subject = locate(&new, effect.slot).or_else(|_| locate(&new, None))?;
    let mut result = Split {
        id: id_of(&home, &new, None),
        old_id: id_of(&place, old, None),
        event: show(call, &home, &new, &subject, Depth::LISTING).await,
        conflicts: None,
    };
    if effect.changed_time() {
        let proposal = Proposal {
            place: &home,
            entry: &new,
            only: None,
            summary: None,
            replaces: Some(&place),
        };
        result.conflicts = conflicts::look(call, proposal).await.conflicts;
    }
    let bytes = |entry: &Entry| entry.document.to_bytes();
    if halves.is_none() && effect.changed.is_empty() {
        call.note("That is the first occurrence and no field changes, so nothing was written.");
        return Ok(Plan::answer(result));
    }
    require_attachments_in(tail, &new)?;
    if halves.is_some() && held.would_hide(&new) {
        return fail(
            "In somebody else's calendar this server (Nextcloud) hides a private entry from the user too, and the old \
             series is cut only once the new one has been seen. Split it first, then make the new series private.",
        );
    }
    let (write, mut others) = held.replacement(
        call,
        current,
        halves.as_ref().map_or(&new, |(head, _)| head),
    )?;
    // What the old series loses, the new one has.
    others.losses.retain(|&loss| loss != Loss::Attachments);
    if let Some(draft) = call
        .draft()
        .filter(|_| halves.is_some() || effect.moves_slots)
    {
        draft.outdate_slots(&place, halves.as_ref().map(|_| cut));
    }
    let amendment = Amendment {
        old: tail,
        new: &new,
        selection: &selection,
        slot: Some(cut),
        changes: &changes,
        effect: &effect,
        others: &others,
    };
    if !effect.changed.is_empty() {
        remarks::notes(call, &amendment)
            .into_iter()
            .for_each(|note| call.note(note));
        others.note(call);
    }
    let (steps, text) = match &halves {
        None => {
            call.note(
                "That is the first occurrence, so the whole series was changed and not split.",
            );
            (vec![write], remarks::question(call, &place, &amendment))
        }
        Some((head, _)) => {
            let changed = remarks::changed_fields(&effect)
                .map(|names| format!(", and change {names} from there on"));
            let text = format!(
                "Split {} at {}{}? The old series keeps {}, and a new one takes the rest. {}",
                question::subject(call, &place, old, &old.schedule.whole()).replacen(
                    "the whole ",
                    "the ",
                    1
                ),
                question::time_of(call, &first),
                changed.unwrap_or_default(),
                question::size_of(head),
                remarks::particulars(call, &amendment, Affected::Later),
            );
            let (to_new, from_old) = (
                Handover::giving_to(&home, &bytes(&new)),
                Handover::taking_from(&place, &bytes(old)),
            );
            let create = Operation::Create {
                place: home,
                bytes: bytes(&new),
                origin: Origin::New,
            };
            let create = Write {
                handover: Some(from_old),
                ..Write::new(Kind::Event, create, Notice::None)
            };
            (
                vec![
                    create,
                    Write {
                        handover: Some(to_new),
                        ..write
                    },
                ],
                text,
            )
        }
    };
    let plan = Plan::of_steps(steps, |_| result).asking(Asking::Always, old.details(&first), text);
    Ok(plan.partly_for_good(!others.losses.is_empty()))
}

impl ToolResult for Split {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.event.shorten(shortener.depth());
        crate::machine::query::conflicts::shorten(&mut self.conflicts, shortener);
    }
}
