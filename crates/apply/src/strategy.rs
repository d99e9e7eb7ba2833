use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rk_client::api::{Cascade, DeleteOptions};
use rk_core::split_api_version;
use serde::{Deserialize, Serialize};

use crate::{Manifest, Manifests, ObjectId};

/// The manager of kubectl's client-side applies.
pub(crate) const CLIENT_SIDE_MANAGER: &str = "kubectl-client-side-apply";
/// The manager of kubectl's server-side applies, for which the server keeps the last-applied annotation current.
pub(crate) const KUBECTL_MANAGER: &str = "kubectl";
/// Owns the last-applied annotation once an object has moved to kubectl's server-side manager.
pub(crate) const ANNOTATION_MANAGER: &str = "kubectl-last-applied";
/// Managers that react to a write. What they add to an object does not make it theirs.
pub(crate) const CONTROL_PLANE: [&str; 4] = ["kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"];
/// Owns what a rollback has put back, until its next request returns that to the former owners.
pub(crate) const ROLLBACK_MANAGER: &str = "rk-rollback";

/// The manager under which a client-side `manager` applies an object server-side.
pub(crate) fn server_side_counterpart(manager: &str) -> &str {
    if manager == CLIENT_SIDE_MANAGER { KUBECTL_MANAGER } else { manager }
}

/// How objects are written. Each strategy starts with the field manager that kubectl uses for it.
///
/// A setting that a strategy has no use for makes [`Cluster::plan`](crate::Cluster::plan) fail.
///
/// ```
/// use rk_apply::Strategy;
///
/// let careful = Strategy::last_applied().overwrite(false);
/// let insistent = Strategy::server_side("deployer").force_conflicts(true).recreate(true);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strategy {
    pub(crate) verb: Verb,
    pub(crate) manager: String,
    pub(crate) overwrite: bool,
    pub(crate) force_conflicts: bool,
    pub(crate) yield_conflicts: bool,
    pub(crate) succeeds_itself: bool,
    pub(crate) kept_string_data: Arc<Previous>,
    pub(crate) create_missing: bool,
    pub(crate) previous: Arc<Previous>,
    pub(crate) recreate: bool,
    pub(crate) volumes: Volumes,
    pub(crate) save_config: bool,
    pub(crate) ignore_not_found: bool,
    pub(crate) subresource: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Verb {
    ClientSide,
    /// A three-way merge against manifests that the caller kept.
    ThreeWay,
    ServerSide,
    Create,
    Replace,
    Delete,
    SetLastApplied,
}

/// What becomes of a change to the size in a StatefulSet's volume claim template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Volumes {
    /// The server refuses it.
    Fixed,
    Grow,
    KeepGrown,
}

impl Strategy {
    fn of(verb: Verb, manager: &str) -> Self {
        Self {
            verb,
            manager: manager.into(),
            overwrite: true,
            force_conflicts: false,
            yield_conflicts: false,
            succeeds_itself: false,
            kept_string_data: Arc::default(),
            create_missing: false,
            previous: Arc::default(),
            recreate: false,
            volumes: Volumes::Fixed,
            save_config: false,
            ignore_not_found: false,
            subresource: None,
        }
    }

    /// Client-side apply: a three-way merge against the last-applied annotation.
    pub fn last_applied() -> Self {
        Self::of(Verb::ClientSide, CLIENT_SIDE_MANAGER)
    }

    /// A merge against manifests that the caller kept, as `manager`. It writes no annotation.
    ///
    /// What `previous` has and the new manifest lacks is removed. An object may be in it several times, for all that may
    /// have been written. A custom resource gets only what changed between the manifests, so its other drift stays.
    pub fn against(previous: Manifests, manager: &str) -> Self {
        Self { previous: Arc::new(Previous::of(previous)), ..Self::of(Verb::ThreeWay, manager) }
    }

    /// Server-side apply as `manager`. kubectl's own is `kubectl`.
    pub fn server_side(manager: &str) -> Self {
        Self::of(Verb::ServerSide, manager)
    }

    /// Creates objects, and fails for those that exist.
    pub fn create() -> Self {
        Self::of(Verb::Create, "kubectl-create")
    }

    /// Replaces objects whole, and fails for those that do not exist.
    pub fn replace() -> Self {
        Self::of(Verb::Replace, "kubectl-replace")
    }

    /// Deletes objects.
    pub fn delete() -> Self {
        Self::of(Verb::Delete, KUBECTL_MANAGER)
    }

    /// Records the manifests as last applied, and changes nothing else.
    pub fn set_last_applied() -> Self {
        Self::of(Verb::SetLastApplied, KUBECTL_MANAGER)
    }

    /// The name that the server records as the writer.
    #[must_use]
    pub fn field_manager(self, manager: &str) -> Self {
        Self { manager: manager.into(), ..self }
    }

    /// For client-side apply: whether to change fields that someone else changed since the last apply. On unless set.
    #[must_use]
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// For server-side apply: takes over fields that other managers own.
    #[must_use]
    pub fn force_conflicts(self, force_conflicts: bool) -> Self {
        Self { force_conflicts, ..self }
    }

    /// For server-side apply: leaves a field that another manager owns as it is, with a warning, and applies the rest.
    #[must_use]
    pub fn yield_conflicts(self, yield_conflicts: bool) -> Self {
        Self { yield_conflicts, ..self }
    }

    /// For server-side apply: takes over the fields that the same manager wrote by updates and patches, as
    /// [`against`](Self::against) does. Otherwise it takes over those of whoever wrote the last-applied annotation.
    #[must_use]
    pub fn succeed_own_updates(self, succeeds_itself: bool) -> Self {
        Self { succeeds_itself, ..self }
    }

    /// For server-side apply and [`against`](Self::against): the keys that `secrets` have in `stringData` stay, also
    /// where the manifests have dropped them.
    #[must_use]
    pub fn keep_string_data(self, secrets: Manifests) -> Self {
        Self { kept_string_data: Arc::new(Previous::of(secrets)), ..self }
    }

    /// For replace: creates an object that does not exist.
    #[must_use]
    pub fn create_missing(self, create_missing: bool) -> Self {
        Self { create_missing, ..self }
    }

    /// Deletes an object and creates it anew: for either apply when the server refuses the change, for replace always.
    /// Nothing is deleted until the server has shown that it would take the new object.
    #[must_use]
    pub fn recreate(self, recreate: bool) -> Self {
        Self { recreate, ..self }
    }

    /// Where a manifest raises a size in a StatefulSet's `volumeClaimTemplates`, expands the PVCs, and replaces the
    /// StatefulSet without its Pods. It also finishes what an earlier run has left of that.
    #[must_use]
    pub fn grow_volumes(self, grows: bool) -> Self {
        Self { volumes: if grows { Volumes::Grow } else { Volumes::Fixed }, ..self }
    }

    /// For going back to older manifests after a growth: a StatefulSet keeps a size that is larger than its manifest's.
    #[must_use]
    pub fn keep_grown_volumes(self) -> Self {
        Self { volumes: Volumes::KeepGrown, ..self }
    }

    /// For create, replace and set-last-applied: writes the last-applied annotation even where there is none.
    #[must_use]
    pub fn save_config(self, save_config: bool) -> Self {
        Self { save_config, ..self }
    }

    /// For delete: a missing object is no failure.
    #[must_use]
    pub fn ignore_not_found(self, ignore_not_found: bool) -> Self {
        Self { ignore_not_found, ..self }
    }

    /// For server-side apply and replace: writes this subresource, such as `status`, in place of the object.
    #[must_use]
    pub fn subresource(self, subresource: &str) -> Self {
        Self { subresource: Some(subresource.into()), ..self }
    }

    /// A setting that this strategy has no use for.
    pub(crate) fn unused_setting(&self) -> Option<&'static str> {
        use Verb::{ClientSide, Create, Delete, Replace, ServerSide, SetLastApplied};
        let settings: [(&str, bool, &[Verb]); 11] = [
            ("grow_volumes", self.volumes != Volumes::Fixed, &[ClientSide, ServerSide, Verb::ThreeWay, Replace]),
            ("overwrite", !self.overwrite, &[ClientSide]),
            ("force_conflicts", self.force_conflicts, &[ServerSide]),
            ("yield_conflicts", self.yield_conflicts, if self.force_conflicts { &[] } else { &[ServerSide] }),
            ("succeed_own_updates", self.succeeds_itself, &[ServerSide]),
            ("keep_string_data", !self.kept_string_data.is_empty(), &[ServerSide, Verb::ThreeWay]),
            ("create_missing", self.create_missing, &[Replace]),
            (
                "recreate",
                self.recreate,
                if self.subresource.is_some() { &[] } else { &[ClientSide, ServerSide, Replace] },
            ),
            ("save_config", self.save_config, &[Create, Replace, SetLastApplied]),
            ("ignore_not_found", self.ignore_not_found, &[Delete]),
            ("subresource", self.subresource.is_some(), &[ServerSide, Replace]),
        ];
        settings.into_iter().find(|(_, is_set, verbs)| *is_set && !verbs.contains(&self.verb)).map(|(name, ..)| name)
    }

    /// Whether it deletes every object and creates it anew, and not only those that cannot change in place.
    pub(crate) fn recreates_all(&self) -> bool {
        self.verb == Verb::Replace && self.recreate
    }
}

/// Manifests that were written earlier, by name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Previous(HashMap<String, Vec<Manifest>>);

impl Previous {
    fn of(manifests: Manifests) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for manifest in manifests {
            by_name.entry(manifest.name().unwrap_or_default().to_owned()).or_default().push(manifest);
        }
        Self(by_name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those of one object. A manifest that names no namespace was written to `namespace`.
    pub(crate) fn of_object(&self, id: &ObjectId, namespace: &str) -> impl Iterator<Item = &Manifest> {
        self.0.get(id.name()).into_iter().flatten().filter(move |manifest| {
            (split_api_version(manifest.api_version()).0, manifest.kind()) == id.group_kind()
                && id.namespace().is_none_or(|own| own == manifest.namespace().unwrap_or(namespace))
        })
    }
}

/// How objects are deleted.
///
/// ```
/// use rk_apply::{Cascade, Deletion};
///
/// let thorough = Deletion::default().cascade(Cascade::Foreground).wait(true);
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Deletion {
    pub(crate) cascade: Cascade,
    pub(crate) grace_period: Option<u32>,
    pub(crate) wait: bool,
    pub(crate) timeout: Option<Duration>,
}

impl Deletion {
    /// What happens to an object's dependents.
    #[must_use]
    pub fn cascade(self, cascade: Cascade) -> Self {
        Self { cascade, ..self }
    }

    /// The seconds that an object has to shut down, in place of its own setting.
    #[must_use]
    pub fn grace_period(self, seconds: u32) -> Self {
        Self { grace_period: Some(seconds), ..self }
    }

    /// Whether the run lasts until deleted objects are gone. One that is created anew is always waited for.
    #[must_use]
    pub fn wait(self, wait: bool) -> Self {
        Self { wait, ..self }
    }

    /// How long to wait for objects to go. Without it there is no limit, or one of five minutes for an object that
    /// is created anew.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

impl From<&Deletion> for DeleteOptions {
    fn from(deletion: &Deletion) -> Self {
        Self { cascade: deletion.cascade, grace_period: deletion.grace_period }
    }
}
