//! The values that an update has replaced, in the form of the arguments that would bring them back.

use super::arguments::clearable_in;
use crate::calendar::Kind;
use crate::calendar::clock::{Wall, When};
use crate::calendar::details::{Details, TextField};
use crate::calendar::edit::{Changes, Effect, Field};
use crate::calendar::zone::Zone;
use crate::machine::present::{Depth, Shortener, non_empty};
use crate::machine::write::question::Times;
use crate::text::{self, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

/// The part of an update's result that lets a model see a slip of its own, and repair it.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Replaced {
    /// The earlier value of each changed field, by its argument's name. It is empty, false or 0
    /// where the field had none, and `clear` then names the field.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    replaced: Option<BTreeMap<&'static str, Value>>,
    /// The signs of prompt injection in those values.
    warnings: Option<Vec<&'static str>>,
    lookalike_words: Option<Vec<String>>,
}

/// The earlier value of one field.
#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Value {
    Text(String),
    Texts(Vec<String>),
    Switch(bool),
    Number(u32),
    Alarms(Vec<AlarmValue>),
    /// The names of the fields that had no value.
    Names(Vec<&'static str>),
}

impl Value {
    /// Whether the value is empty, false or 0. The tools may read such an argument as not given, so
    /// a repair has to name the field in `clear`.
    fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.is_empty(),
            Self::Texts(texts) => texts.is_empty(),
            Self::Switch(is_on) => !is_on,
            Self::Number(number) => *number == 0,
            Self::Alarms(alarms) => alarms.is_empty(),
            Self::Names(names) => names.is_empty(),
        }
    }
}

/// An earlier alarm, as the argument `alarms` takes it.
#[skip_serializing_none]
#[derive(Clone, Serialize)]
struct AlarmValue {
    trigger: String,
    description: Option<String>,
    /// This is `END` if the trigger counts from the end, unlike one that `alarms` takes.
    related: Option<&'static str>,
    /// This is false for an alarm that `alarms` could not make again, such as an e-mail.
    simple: Option<bool>,
}

/// The entry, or its occurrence, as it was before the update.
pub struct Earlier<'a> {
    pub details: Details<'a>,
    /// The rule of its series.
    pub rule: Option<Untrusted>,
    /// The times that the call's own times stand for.
    pub times: Times,
    pub parent_id: Option<String>,
    /// Whether the update kept the alarms that the tools cannot make, such as e-mails. Only `clear`
    /// removes those.
    pub keeps_other_alarms: bool,
    pub viewer: &'a Zone,
}

/// Lists the fields that `replaced` shows. They are the changed ones, and any others that a second
/// update would need in order to turn the `new` times back into the `old` ones.
pub fn fields_to_give(
    effect: &Effect,
    changes: &Changes,
    [old, new]: [&Times; 2],
    viewer: &Zone,
) -> Vec<Field> {
    let [start, end] = Field::times_of(old.kind);
    let is_all_day = |times: &Times| matches!(times.start, Some(When::Day(_)));
    // An event that changes between all-day and timed gets a default length, so the repair needs
    // the old `end`.
    let lost_its_length = old.kind == Kind::Event && is_all_day(old) != is_all_day(new);
    // A task whose start equals its due time moves as a whole. A repair that gave only `due` would
    // move the start too, so it needs the old `start`.
    let became_one_point = old.kind == Kind::Task && new.start == new.end && old.start != old.end;
    // An entry that now has only dates, or no times, has no zone left. The repair needs the old
    // `timezone`, or it would store the times in the viewer's zone.
    let lost_its_zone = effect.changed_time()
        && new.zone().is_none()
        && old.zone().is_some_and(|zone| zone.name() != viewer.name());
    // `timezone` applies only to the times in the same call, so the repair needs those too.
    let is_rezoned = effect.has_changed(Field::Timezone);

    let mut fields = effect.changed.clone();
    for (field, is_needed) in [
        (start, is_rezoned && !changes.start.is_keep()),
        (end, is_rezoned && !changes.end.is_keep()),
        (start, became_one_point && new.start.is_some()),
        (end, lost_its_length),
        (Field::Timezone, lost_its_zone),
    ] {
        if is_needed && !fields.contains(&field) {
            fields.push(field);
        }
    }
    fields
}

impl Replaced {
    /// Gathers the earlier values of these fields.
    pub fn new(fields: &[Field], earlier: &Earlier) -> Self {
        let mut texts = ShownTexts::default();
        let (mut values, mut to_clear) = (BTreeMap::new(), Vec::new());
        for &field in fields {
            if let Some(value) = earlier.value_of(field, &mut texts) {
                if value.is_blank() && earlier.comes_back_by_clearing(field) {
                    to_clear.push(field.name());
                }
                values.insert(field.name(), value);
            }
        }
        if !to_clear.is_empty() {
            values.insert("clear", Value::Names(to_clear));
        }
        if fields.contains(&Field::End)
            && let Some(zone) = earlier.own_zone_of_the_end()
        {
            values.insert("end_timezone", Value::Text(zone.name().to_owned()));
        }
        let signals = text::inspect(&texts.0);
        Self {
            replaced: (!values.is_empty()).then_some(values),
            warnings: non_empty(signals.warnings),
            lookalike_words: non_empty(signals.lookalike_words),
        }
    }

    /// Cuts its texts and lists.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        const FIELD: &str = "replaced";
        for value in self.replaced.iter_mut().flat_map(BTreeMap::values_mut) {
            shortener.within(FIELD, |inner| match value {
                Value::Text(text) => inner.texts(FIELD, [text]),
                Value::Texts(texts) => {
                    let kept = inner.list(FIELD, texts);
                    inner.texts(FIELD, kept);
                }
                Value::Alarms(alarms) => {
                    for alarm in inner.list(FIELD, alarms) {
                        inner.texts(FIELD, [&mut alarm.trigger]);
                        inner.texts(FIELD, &mut alarm.description);
                    }
                }
                Value::Switch(_) | Value::Number(_) | Value::Names(_) => {}
            });
        }
    }
}

/// The strangers' texts that have been shown, kept whole so that they can be inspected.
#[derive(Default)]
struct ShownTexts(Vec<Untrusted>);

impl ShownTexts {
    /// Scrubs and cuts a text as a listing does. One that is missing is shown as empty.
    fn show(&mut self, text: Option<Untrusted>) -> String {
        let text = text.unwrap_or_default();
        let shown = text.shown(Depth::LISTING.characters).text;
        self.0.push(text);
        shown
    }
}

impl Earlier<'_> {
    /// The earlier value of a field. `restore` has none, since it only brings occurrences back.
    fn value_of(&self, field: Field, texts: &mut ShownTexts) -> Option<Value> {
        let (details, times) = (self.details, &self.times);
        let mut text_of = |field| Value::Text(texts.show(details.text(field)));
        Some(match field {
            Field::Summary => text_of(TextField::Summary),
            Field::Description => text_of(TextField::Description),
            Field::Location => text_of(TextField::Location),
            Field::Url => text_of(TextField::Url),
            // A status cannot be cleared, and an event without one counts as confirmed.
            Field::Status if details.text(TextField::Status).is_none() => {
                Value::Text("CONFIRMED".to_owned())
            }
            Field::Status => text_of(TextField::Status),
            Field::Recurrence => Value::Text(texts.show(self.rule.clone())),
            Field::Categories => {
                let names = details.categories().into_iter().take(Depth::LISTING.items);
                Value::Texts(names.map(|name| texts.show(Some(name))).collect())
            }
            Field::Alarms => {
                let alarms = details
                    .alarms()
                    .filter(|alarm| alarm.is_simple || !self.keeps_other_alarms)
                    .take(Depth::LISTING.items)
                    .map(|alarm| AlarmValue {
                        trigger: texts.show(alarm.trigger),
                        description: alarm.description.map(|text| texts.show(Some(text))),
                        related: alarm.is_from_the_end.then_some("END"),
                        simple: (!alarm.is_simple || alarm.is_from_the_end).then_some(false),
                    });
                Value::Alarms(alarms.collect())
            }
            Field::Private => Value::Switch(details.is_private()),
            Field::Transparent => Value::Switch(details.transparent() == Some(true)),
            Field::Priority => Value::Number(details.priority().unwrap_or(0)),
            Field::PercentComplete => Value::Number(details.percent_complete().unwrap_or(0)),
            Field::Parent => Value::Text(self.parent_id.clone().unwrap_or_default()),
            Field::Start | Field::Date => self.time(times.start, times.start_zone.as_ref()),
            Field::End | Field::Due => self.time(times.end, times.end_zone.as_ref()),
            Field::Timezone => Value::Text(times.zone().map_or("", Zone::name).to_owned()),
            Field::Restore => return None,
        })
    }

    /// Whether naming the field in `clear` restores its blank earlier value. For alarms it does not
    /// if the entry had any, since `clear` also removes those that `replaced` leaves out.
    fn comes_back_by_clearing(&self, field: Field) -> bool {
        let would_lose_alarms = field == Field::Alarms && self.details.alarms().next().is_some();
        clearable_in(self.times.kind).contains(&field) && !would_lose_alarms
    }

    /// The zone of an event's end, if that is not the zone of its start.
    fn own_zone_of_the_end(&self) -> Option<&Zone> {
        let of_the_start = self.times.start_zone.as_ref().map(Zone::name);
        let zone = self.times.end_zone.as_ref();
        zone.filter(|zone| Some(zone.name()) != of_the_start)
    }

    /// A date, or a time with its offset in the entry's own zone.
    fn time(&self, when: Option<When>, own_zone: Option<&Zone>) -> Value {
        Value::Text(match when {
            None => String::new(),
            Some(When::Day(date)) => Wall::midnight(date).iso_date(),
            Some(When::At(instant)) => own_zone.unwrap_or(self.viewer).iso(instant),
        })
    }
}
