use std::fmt;

use rk_yaml::Segment;
use serde_json::Value;

use super::{Found, read_one};
use crate::decide::{self, Action, Decision};
use crate::input::Manifest;
use crate::run::Run;
use crate::target::Target;
use crate::{Entry, Error, ErrorKind, Kept, ObjectId, Outcome, explain};
use rk_core::Place;

/// What a [`Step`] means to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intent {
    /// Create the object.
    Create,
    /// Send a write that may change it. Only the server's answer tells whether it did.
    Update,
    /// Send nothing, since nothing would change.
    Keep,
    /// Delete it.
    Delete,
    /// Decide after an earlier step for the same object.
    Undecided,
    /// Fail, unless an earlier step removes the cause.
    Fail,
}

/// One object's part in a [`Plan`](crate::Plan).
#[derive(Clone)]
pub struct Step {
    pub(crate) id: ObjectId,
    pub(crate) manifest: Manifest,
    pub(crate) state: State,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly every step is decided")]
pub(crate) enum State {
    Decided(Decision),
    Later,
    Failed(Error),
    /// It had to be carried out ahead of the others.
    Done(Box<Entry>),
}

impl Step {
    pub(crate) fn new(id: &ObjectId, manifest: &Manifest, state: State) -> Self {
        Self { id: id.clone(), manifest: manifest.clone(), state }
    }

    pub(crate) fn decision(&self) -> Option<&Decision> {
        match &self.state {
            State::Decided(decision) => Some(decision),
            _ => None,
        }
    }

    /// Its entry in a run that ends before its turn.
    pub(crate) fn unattempted(&self) -> Entry {
        match &self.state {
            State::Done(entry) => Entry::clone(entry),
            _ => Entry::new(&self.id, &self.manifest, Outcome::Skipped),
        }
    }

    /// The object.
    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    /// Where its manifest starts.
    pub fn place(&self) -> Option<Place> {
        self.manifest.place(&[])
    }

    /// What is to be done.
    pub fn intent(&self) -> Intent {
        match &self.state {
            State::Done(entry) if entry.outcome == Outcome::Unchanged => Intent::Keep,
            State::Later | State::Done(_) => Intent::Undecided,
            State::Failed(_) => Intent::Fail,
            State::Decided(decision) => match (&decision.action, &decision.found) {
                (Action::Keep, _) => Intent::Keep,
                (Action::Delete, _) => Intent::Delete,
                (Action::Create(_), _) | (_, Found::Absent) => Intent::Create,
                _ => Intent::Update,
            },
        }
    }

    /// The object's `metadata` as the plan found it; `None` if it does not exist, or was not read.
    pub fn live_metadata(&self) -> Option<Value> {
        self.decision()?.found.live()?.metadata().ok()
    }

    /// The UID of the object that the plan found.
    pub fn live_uid(&self) -> Option<&str> {
        Some(&self.decision()?.found.live()?.meta.uid)
    }

    /// Whether the plan found the object on its way out.
    pub fn is_being_deleted(&self) -> bool {
        self.decision().and_then(|it| it.found.live()).is_some_and(|live| live.meta.deletion_timestamp.is_some())
    }

    /// The whole object as the plan found it. A Secret comes with its values.
    pub fn live(&self) -> Option<Value> {
        self.decision()?.found.live()?.value().ok()
    }

    /// Why the gate keeps the object. What a Namespace or CRD holds is looked at only when its turn comes.
    pub fn kept(&self) -> Option<&Kept> {
        self.decision()?.kept.as_ref()
    }

    /// Why the step is to fail.
    pub fn error(&self) -> Option<&Error> {
        match &self.state {
            State::Failed(error) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("id", &self.id).field("intent", &self.intent()).finish_non_exhaustive()
    }
}

/// Plans one object by itself, from a fresh read.
pub(crate) async fn prepare(run: &Run, manifest: &Manifest) -> Result<Decision, Error> {
    let target = locate(run, manifest).await?;
    let found = if decide::needs_live(run) { read_one(run, &target).await } else { Ok(Found::Unread) };
    if let (Some(owner), Ok(Found::Present(live))) = (&run.options.owner, &found)
        && let Some(rival) = owner.rival(&live.metadata().unwrap_or_default())
    {
        let message = format!("{} is not written: it has come to belong to {rival}", target.id);
        return Err(Error::new(ErrorKind::Conflict, message).about(&target.id).at(target.start()));
    }
    decide::step(run, target, found).await
}

/// Finds the manifest's resource and namespace.
pub(crate) async fn locate(run: &Run, manifest: &Manifest) -> Result<Target, Error> {
    let resolved = match run.incoming.resource(manifest.api_version(), manifest.kind()) {
        Some(resource) => Ok(resource),
        None => run.discovery.resolve(manifest.api_version(), manifest.kind()).await,
    };
    let resource =
        resolved.map_err(|error| explain::plainly(&error.into(), &id_as_written(run, manifest), manifest))?;

    let chosen = run.api.connection.namespace();
    let written = manifest.namespace().filter(|namespace| !namespace.is_empty());
    let namespace = resource.namespaced.then(|| written.unwrap_or(chosen));
    let id = ObjectId::new(manifest.api_version(), manifest.kind(), namespace, manifest.name().unwrap_or_default());
    if let Some(other) = namespace.filter(|it| *it != chosen && run.api.connection.namespace_is_explicit()) {
        let message =
            format!("{id}: the namespace from the provided object {other:?} does not match the namespace {chosen:?}");
        return Err(Error::new(ErrorKind::Input, message)
            .about(&id)
            .at(manifest.place(&[Segment::Key("metadata".into()), Segment::Key("namespace".into())]))
            .with_hint(format!("pass --namespace={other} or no namespace, or remove it from the manifest")));
    }
    Ok(Target { id, resource, manifest: manifest.clone() })
}

/// The identity of an object whose kind is unknown, and so is its scope.
pub(super) fn id_as_written(run: &Run, manifest: &Manifest) -> ObjectId {
    let namespace = manifest.namespace().filter(|it| !it.is_empty()).unwrap_or(run.api.connection.namespace());
    ObjectId::new(manifest.api_version(), manifest.kind(), Some(namespace), manifest.name().unwrap_or_default())
}
