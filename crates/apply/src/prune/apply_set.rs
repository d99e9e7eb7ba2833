//! The parent of an ApplySet, which records the kinds and namespaces that its members may be in.

use std::collections::BTreeSet;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rk_client::api::Address;
use rk_client::discovery::Resource;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::owner::ID_LABEL;
use crate::{Error, ErrorKind, ObjectId, json};

pub(crate) const PARENT_TYPE_LABEL: &str = "applyset.kubernetes.io/is-parent-type";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const OLD_RESOURCES: &str = "applyset.kubernetes.io/contains-group-resources";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
/// kubectl refuses a set that names any other tool, so rk goes by its name.
const TOOL: &str = "kubectl";
const TOOL_VERSION: &str = "v1.34.3";

/// Where a set's members may be.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// Each as `Kind` or `Kind.group`.
    pub(crate) kinds: BTreeSet<String>,
    pub(crate) namespaces: BTreeSet<String>,
}

impl Extent {
    pub(crate) fn add(&mut self, id: &ObjectId) {
        self.kinds.insert(kind_name(id.group(), id.kind()));
        self.namespaces.extend(id.namespace().map(Into::into));
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        Self { kinds: &self.kinds | &other.kinds, namespaces: &self.namespaces | &other.namespaces }
    }

    pub(crate) fn difference(&self, other: &Self) -> Self {
        Self { kinds: &self.kinds - &other.kinds, namespaces: &self.namespaces - &other.namespaces }
    }
}

pub(crate) fn kind_name(group: &str, kind: &str) -> String {
    if group.is_empty() { kind.into() } else { format!("{kind}.{group}") }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parent {
    pub(crate) id: ObjectId,
    pub(crate) set_id: Arc<str>,
    pub(crate) resource: Arc<Resource>,
    /// What it recorded when it was read; `None` if it did not exist.
    pub(crate) found: Option<Extent>,
    /// Its resource version then.
    pub(crate) version: Option<String>,
}

/// What a parent's annotations say.
pub(crate) struct Recorded {
    pub(crate) extent: Extent,
    /// An older kubectl named resources in place of kinds, and only discovery can translate those.
    pub(crate) resources: BTreeSet<String>,
}

impl Parent {
    /// A parent that does not exist.
    pub(crate) fn new(id: ObjectId, resource: Arc<Resource>) -> Self {
        Self { set_id: set_id(&id).into(), id, resource, found: None, version: None }
    }

    pub(crate) fn address(&self) -> Address<'_> {
        Address { resource: &self.resource, namespace: self.id.namespace(), name: self.id.name() }
    }

    /// Reads the live parent `object`. It fails if that is not this set's.
    pub(crate) fn recorded_in(&self, object: &Value) -> Result<Recorded, Error> {
        let id = &self.id;
        let annotation = |name| json::at(object, &["metadata", "annotations", name]).as_str();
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
        if json::text(object, &["metadata", "labels", ID_LABEL]) != &*self.set_id {
            return refuse(format!("does not have the label {ID_LABEL}={}", self.set_id));
        }

        let mut namespaces = annotation(NAMESPACES).map(listed).unwrap_or_default();
        namespaces.extend(id.namespace().map(Into::into));
        let (kinds, resources) = match (annotation(KINDS), annotation(OLD_RESOURCES)) {
            (Some(kinds), _) => (listed(kinds), BTreeSet::new()),
            (None, Some(resources)) => (BTreeSet::new(), listed(resources)),
            (None, None) => return refuse(format!("is missing required annotation {KINDS:?}")),
        };
        Ok(Recorded { extent: Extent { kinds, namespaces }, resources })
    }

    /// Whether it was found with kinds or namespaces that `extent` lacks.
    pub(crate) fn covers_more_than(&self, extent: &Extent) -> bool {
        let Some(found) = &self.found else { return false };
        let dropped = found.difference(extent);
        !dropped.kinds.is_empty() || dropped.namespaces.iter().any(|it| Some(it.as_str()) != self.id.namespace())
    }

    /// The parent that records `extent`, to be applied at `version`.
    pub(crate) fn object(&self, extent: &Extent, version: Option<&str>) -> Value {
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
