//! The parent of an ApplySet, which records the kinds and namespaces that its members may be in.

use std::collections::BTreeSet;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::api::{Address, Fault, Write, persistently};
use crate::discovery::Resource;
use crate::gate::ID_LABEL;
use crate::lease::Home;
use crate::object::Live;
use crate::run::Run;
use crate::{Collection, Deletion, DryRun, Error, ErrorKind, ObjectId, explain, json};

const PARENT_TYPE_LABEL: &str = "applyset.kubernetes.io/is-parent-type";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const OLD_RESOURCES: &str = "applyset.kubernetes.io/contains-group-resources";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
/// kubectl refuses a set that names any other tool, so rk goes by its name and its manager.
const TOOL: &str = "kubectl";
const TOOL_VERSION: &str = "v1.34.3";
const MANAGER: &str = "kubectl-applyset";

/// Where a set's members may be.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Extent {
    /// Each as `Kind` or `Kind.group`.
    pub(super) kinds: BTreeSet<String>,
    pub(super) namespaces: BTreeSet<String>,
}

impl Extent {
    pub(super) fn add(&mut self, id: &ObjectId) {
        self.kinds.insert(kind_name(id.group(), id.kind()));
        self.namespaces.extend(id.namespace().map(Into::into));
    }

    fn union(&self, other: &Self) -> Self {
        Self { kinds: &self.kinds | &other.kinds, namespaces: &self.namespaces | &other.namespaces }
    }

    fn difference(&self, other: &Self) -> Self {
        Self { kinds: &self.kinds - &other.kinds, namespaces: &self.namespaces - &other.namespaces }
    }
}

pub(super) fn kind_name(group: &str, kind: &str) -> String {
    if group.is_empty() { kind.into() } else { format!("{kind}.{group}") }
}

#[derive(Clone)]
pub(super) struct Parent {
    pub(super) id: ObjectId,
    pub(super) set_id: Arc<str>,
    resource: Arc<Resource>,
    /// What it recorded before this run; `None` if it did not exist.
    pub(super) found: Option<Extent>,
    /// What this run has found in it or asked of it. Anything else there is another run's, and stays.
    known: Extent,
    /// What this run last found or made it record, unless that is unknown.
    recorded: Option<Extent>,
    /// Its resource version, for as long as nobody but this run has written it since it was read.
    pub(super) undisturbed_at: Option<String>,
}

impl Parent {
    /// `reference` is `NAME` for a Secret, or `RESOURCE[.GROUP]/NAME`.
    pub(super) async fn read(run: &Run, reference: &str, namespace: Option<&str>) -> Result<Self, Error> {
        let refuse = |why: &str| Error::new(ErrorKind::Input, format!("invalid ApplySet parent {reference:?}: {why}"));
        let fail = |fault: Fault| explain::about(&fault, &format!("cannot read the ApplySet parent {reference:?}: "));
        let (resource, name) = match reference.split_once('/') {
            Some((kind, name)) => (run.discovery.by_user_name(kind).await, name),
            None => (run.discovery.resolve("v1", "Secret").await, reference),
        };
        let resource = resource.map_err(|error| fail(error.into()))?;
        if name.is_empty() {
            return Err(refuse("name cannot be blank"));
        }
        let connection = &run.api.connection;
        let namespace = namespace.or(connection.namespace_is_explicit().then(|| connection.namespace()));
        if resource.namespaced && namespace.is_none() {
            let hint = "pass --applyset-namespace, or --namespace if all objects are in that one";
            return Err(refuse("namespace is required to use namespace-scoped ApplySet").with_hint(hint));
        }
        let is_builtin = resource.group.is_empty() && matches!(resource.kind.as_str(), "Secret" | "ConfigMap");
        if !is_builtin && !is_parent_type(run, &resource).await.map_err(fail)? {
            let hint =
                format!("use a Secret, a ConfigMap, or a kind whose definition has the label {PARENT_TYPE_LABEL}");
            return Err(refuse("its resource is not permitted as an ApplySet parent").with_hint(hint));
        }

        let id =
            ObjectId::new(&resource.api_version(), &resource.kind, namespace.filter(|_| resource.namespaced), name);
        let (set_id, known) = (set_id(&id).into(), Extent::default());
        let mut parent = Self { set_id, id, resource, found: None, known, recorded: None, undisturbed_at: None };
        match run.api.get(parent.address()).await.map_err(fail)? {
            Some(live) => {
                parent.found = Some(parent.extent_of(run, &live).await?);
                parent.undisturbed_at = Some(live.meta.resource_version.clone());
            }
            None if is_builtin => {}
            None => return Err(refuse("custom resource ApplySet parents cannot be created automatically")),
        }
        parent.recorded.clone_from(&parent.found);
        parent.known = parent.found.clone().unwrap_or_default();
        Ok(parent)
    }

    fn address(&self) -> Address<'_> {
        Address { resource: &self.resource, namespace: self.id.namespace(), name: self.id.name() }
    }

    /// Where the lock on the set's deletes is kept.
    pub(super) fn lock(&self, run: &Run) -> Home {
        Home::annotation(Collection::of(&run.api, &self.resource, self.id.namespace()), self.id.name())
    }

    async fn extent_of(&self, run: &Run, live: &Live) -> Result<Extent, Error> {
        let id = &self.id;
        let object = live.value().map_err(|fault| explain::fault(&fault, id))?;
        let annotation = |name| json::at(&object, &["metadata", "annotations", name]).as_str();
        let listed =
            |text: &str| text.split(',').filter(|it| !it.is_empty()).map(str::to_owned).collect::<BTreeSet<_>>();
        let refuse = |why: String| {
            let error =
                Error::new(ErrorKind::Conflict, format!("ApplySet parent object {id} already exists and {why}"));
            Err(error.about(id).with_hint("choose another name for the set"))
        };
        match annotation(TOOLING).map(|tooling| tooling.rsplit_once('/').map_or(tooling, |(tool, _)| tool)) {
            None => return refuse(format!("is missing required annotation {TOOLING:?}")),
            Some(tool) if tool != TOOL => return refuse(format!("is managed by tooling {tool:?} instead of {TOOL:?}")),
            Some(_) => {}
        }
        if json::text(&object, &["metadata", "labels", ID_LABEL]) != &*self.set_id {
            return refuse(format!("does not have the label {ID_LABEL}={}", self.set_id));
        }

        let mut extent =
            Extent { namespaces: annotation(NAMESPACES).map(listed).unwrap_or_default(), ..Extent::default() };
        extent.namespaces.extend(id.namespace().map(Into::into));
        match (annotation(KINDS), annotation(OLD_RESOURCES)) {
            (Some(kinds), _) => extent.kinds = listed(kinds),
            (None, Some(resources)) => {
                for name in listed(resources) {
                    let resource =
                        run.discovery.by_user_name(&name).await.map_err(|error| explain::fault(&error.into(), id))?;
                    extent.kinds.insert(kind_name(&resource.group, &resource.kind));
                }
            }
            (None, None) => return refuse(format!("is missing required annotation {KINDS:?}")),
        }
        Ok(extent)
    }

    /// Whether it was found with kinds or namespaces that `extent` lacks.
    pub(super) fn covers_more_than(&self, extent: &Extent) -> bool {
        let Some(found) = &self.found else { return false };
        let dropped = found.difference(extent);
        !dropped.kinds.is_empty() || dropped.namespaces.iter().any(|it| Some(it.as_str()) != self.id.namespace())
    }

    /// Makes the parent record `extent`, unless it does already.
    pub(super) async fn record(&mut self, run: &Run, mut extent: Extent) -> Result<(), Error> {
        extent.namespaces.extend(self.id.namespace().map(Into::into));
        if self.recorded.as_ref() == Some(&extent) || run.options.for_diff || run.options.dry_run == DryRun::Client {
            return Ok(());
        }
        self.recorded = None;
        self.known = self.known.union(&extent);
        self.undisturbed_at = self.update(run, Some(&extent)).await?;
        self.recorded = Some(extent);
        Ok(())
    }

    /// Returns the parent to what this run found, which may be that there was none.
    pub(super) async fn put_back(&mut self, run: &Run) -> Result<(), Error> {
        match self.found.clone() {
            Some(found) => self.record(run, found).await,
            None => self.update(run, None).await.map(drop),
        }
    }

    pub(super) async fn delete(&self, run: &Run) -> Result<(), Error> {
        if run.is_dry() { Ok(()) } else { self.update(run, None).await.map(drop) }
    }

    /// Writes `extent`, or deletes the parent for `None`, but keeps what another run has added meanwhile.
    /// Gives what `undisturbed_at` is afterwards.
    async fn update(&self, run: &Run, extent: Option<&Extent>) -> Result<Option<String>, Error> {
        let attempt = || async {
            let live = run.api.get(self.address()).await?;
            let foreign = match &live {
                None => Extent::default(),
                Some(live) => match self.extent_of(run, live).await {
                    Ok(now) => now.difference(&self.known),
                    Err(error) => return Ok(Err(error)),
                },
            };
            let version = live.as_ref().map(|live| live.meta.resource_version.as_str());
            if extent.is_some() || foreign != Extent::default() {
                let object = self.object(&extent.map_or(foreign.clone(), |it| it.union(&foreign)), version);
                let write = Write { manager: MANAGER, ..run.write() };
                let written = run.api.apply(self.address(), &object, true, write).await?;
                if version == self.undisturbed_at.as_deref() {
                    return Ok(Ok(Some(written.meta.resource_version.clone())));
                }
            } else if version.is_some() {
                run.api
                    .delete(self.address(), json!({"resourceVersion": version}), &Deletion::default(), false)
                    .await?;
            }
            Ok(Ok(None))
        };
        match persistently(attempt).await {
            Ok(result) => result,
            Err(fault) if run.is_dry() && fault.is_missing_namespace() => Ok(None),
            Err(fault) => {
                Err(explain::about(&fault, &format!("failed to update ApplySet {}: ", self.id)).about(&self.id))
            }
        }
    }

    fn object(&self, extent: &Extent, version: Option<&str>) -> Value {
        let joined = |names: &BTreeSet<String>, except| {
            names.iter().map(String::as_str).filter(|name| Some(*name) != except).collect::<Vec<_>>().join(",")
        };
        let mut object = json!({
            "apiVersion": self.resource.api_version(),
            "kind": self.resource.kind,
            "metadata": {
                "name": self.id.name(),
                "namespace": self.id.namespace(),
                "resourceVersion": version,
                "labels": {ID_LABEL: *self.set_id},
                "annotations": {
                    TOOLING: format!("{TOOL}/{TOOL_VERSION}"),
                    KINDS: joined(&extent.kinds, None),
                    NAMESPACES: joined(&extent.namespaces, self.id.namespace()),
                },
            },
        });
        rk_merge::remove_nulls(&mut object);
        object
    }
}

fn set_id(parent: &ObjectId) -> String {
    let text = [parent.name(), parent.namespace().unwrap_or_default(), parent.kind(), parent.group()].join(".");
    format!("applyset-{}-v1", URL_SAFE_NO_PAD.encode(digest(&SHA256, text.as_bytes())))
}

async fn is_parent_type(run: &Run, resource: &Resource) -> Result<bool, Fault> {
    let definitions = run.discovery.resolve("apiextensions.k8s.io/v1", "CustomResourceDefinition").await?;
    let name = format!("{}.{}", resource.plural, resource.group);
    let definition = run.api.get(Address { resource: &definitions, namespace: None, name: &name }).await?;
    let definition = definition.map(|live| live.value()).transpose()?;
    Ok(definition.is_some_and(|it| json::at(&it, &["metadata", "labels", PARENT_TYPE_LABEL]).is_string()))
}
