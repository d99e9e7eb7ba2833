//! Says what has changed since a review: the object, the field, both values, and who wrote it.

use std::cell::OnceCell;

use rk_client::api::Live;
use rk_core::{Diagnostic, MASK, ObjectId, Place};
use serde_json::Value;

use crate::approval::Field;
use crate::summary::{Manager, Owners};
use crate::{Error, ErrorKind, json};

const MOST_FIELDS: usize = 10;
const MOST_OBJECTS: usize = 20;
const LONGEST_VALUE: usize = 120;
const WAY_OUT: &str = "make a new plan, and review it";

pub(crate) fn stale(id: &ObjectId, what: &str) -> Error {
    let home = id.namespace().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
    Error::new(ErrorKind::Stale, format!("{id}{home} {what}")).about(id).with_hint(WAY_OUT)
}

/// The server took the write in the review, so what it objects to has come about since.
pub(crate) fn refused_now(id: &ObjectId, refusal: Error) -> Error {
    if !matches!(refusal.kind(), ErrorKind::Conflict | ErrorKind::Immutable | ErrorKind::Invalid) {
        return refusal;
    }
    let causes = [Diagnostic::new(refusal.diagnostic().message())].into_iter().chain(refusal.details().iter().cloned());
    let error = stale(id, "has changed since the plan was made, so that the server would refuse its write");
    error.at(refusal.place().cloned()).with_details(causes)
}

/// One error for all the objects that are no longer as they were reviewed.
pub(crate) fn stale_plan(objects: &[Error]) -> Error {
    let told = objects.iter().map(|error| error.diagnostic().clone().without_hints());
    let mut error = Error::new(ErrorKind::Stale, "the plan is stale").with_details(at_most(MOST_OBJECTS, told));
    if let Some(first) = objects.iter().find_map(Error::object) {
        error = error.about(first);
    }
    error.with_hint(WAY_OUT)
}

fn at_most(most: usize, all: impl ExactSizeIterator<Item = Diagnostic>) -> impl Iterator<Item = Diagnostic> {
    let more = all.len().checked_sub(most).filter(|more| *more > 0);
    all.take(most).chain(more.map(|more| Diagnostic::new(format!("and {more} more"))))
}

/// Gathers what is to be said about one object.
pub(super) struct Telling<'l> {
    live: &'l Live,
    managers: OnceCell<Vec<Manager>>,
    fields: Vec<Diagnostic>,
}

impl<'l> Telling<'l> {
    pub(super) fn about(live: &'l Live) -> Self {
        Self { live, managers: OnceCell::new(), fields: Vec::new() }
    }

    pub(super) fn writers(&self, path: &str) -> Vec<String> {
        let managers = self.managers.get_or_init(|| Owners::new(self.metadata(), "").managers());
        managers.iter().filter(|manager| manager.wrote(path)).map(|manager| manager.name.clone()).collect()
    }

    pub(super) fn is_anothers(&self, path: &str, own: &str) -> bool {
        Owners::new(self.metadata(), own).managers().iter().any(|manager| manager.is_other && manager.wrote(path))
    }

    /// A field that the plan writes or removes has another value than the reviewed one.
    pub(super) fn changed(&mut self, shown: &Field, now: &Value) {
        let Field { path, before, after, place, .. } = shown;
        let (was, deed) = (self.value(before, now), self.deed(after, now));
        self.say(format!("{path} was {was} and is now {}; the plan would {deed}", self.now(path, now, before)), place);
    }

    /// The write would change a field that the review showed no change in.
    pub(super) fn unshown(&mut self, Field { path, before, after, place, .. }: &Field) {
        let (now, deed) = (self.now(path, before, after), self.deed(after, before));
        self.say(format!("{path} is now {now}; the plan would {deed}, and does not show that"), place);
    }

    pub(super) fn no_longer_removed(&mut self, Field { path, before, .. }: &Field) {
        let now = self.now(path, before, &Value::Null);
        self.say(format!("{path} is still {now}, but the plan would no longer remove it"), &None);
    }

    /// A field of an object that the plan deletes has changed.
    pub(super) fn lost(&mut self, path: &str, before: &Value, now: &Value) {
        let (was, now) = (self.value(before, now), self.now(path, now, before));
        self.say(format!("{path} was {was} and is now {now}; the plan would delete the object"), &None);
    }

    pub(super) fn unless_empty(self) -> Result<(), Error> {
        if self.fields.is_empty() {
            return Ok(());
        }
        let place = self.fields.iter().find_map(Diagnostic::place).cloned();
        let error = stale(&self.live.id(), "has changed since the plan was made").at(place);
        Err(error.with_details(at_most(MOST_FIELDS, self.fields.into_iter())))
    }

    pub(super) fn made_anew(self) -> Error {
        self.with_last_writer("was deleted and created anew")
    }

    pub(super) fn would_go(self) -> Error {
        self.with_last_writer("would be deleted, and the plan does not show that")
    }

    pub(super) fn changed_somewhere(self) -> Error {
        self.with_last_writer("has changed since the plan was made, which would delete it")
    }

    fn with_last_writer(&self, what: &str) -> Error {
        let metadata = self.metadata();
        let entries = json::items(&metadata, &["managedFields"]).iter().filter(|it| it["subresource"] != "status");
        let last = entries.max_by_key(|entry| entry["time"].as_str()).and_then(|entry| entry["manager"].as_str());
        stale(&self.live.id(), &last.map_or(what.into(), |name| format!("{what} (last written by {name})")))
    }

    fn metadata(&self) -> Value {
        self.live.value().ok().and_then(|mut object| json::remove(&mut object, &["metadata"])).unwrap_or_default()
    }

    fn say(&mut self, text: String, place: &Option<Place>) {
        self.fields.push(Diagnostic::new(text).at(place.clone()));
    }

    fn now(&self, path: &str, value: &Value, other: &Value) -> String {
        // The server writes a Secret's `stringData` into its `data`, and keeps the owner under the first name.
        let as_string_data = path.strip_prefix(".data.").map(|key| self.writers(&format!(".stringData.{key}")));
        let writers = Some(self.writers(path)).filter(|it| !it.is_empty()).or(as_string_data).unwrap_or_default();
        match value {
            Value::Null => "unset (the server does not record who removes a field)".into(),
            _ if writers.is_empty() => self.value(value, other),
            _ => format!("{} (written by {})", self.value(value, other), writers.join(", ")),
        }
    }

    fn deed(&self, after: &Value, now: &Value) -> String {
        if after.is_null() { "remove it".into() } else { format!("set it to {}", self.value(after, now)) }
    }

    fn value(&self, value: &Value, other: &Value) -> String {
        match value {
            Value::Null => "unset".into(),
            _ if self.live.id().is_secret() => MASK.into(),
            _ => shortened(&value.to_string(), &other.to_string()),
        }
    }
}

/// A long text is cut down to where it first differs from the `other`.
fn shortened(text: &str, other: &str) -> String {
    if text.len() <= LONGEST_VALUE {
        return text.into();
    }
    let same = text.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
    let start = text.floor_char_boundary(same.saturating_sub(LONGEST_VALUE / 3));
    let end = text.floor_char_boundary(start + LONGEST_VALUE);
    let dots = |is_cut| if is_cut { "..." } else { "" };
    format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
}
