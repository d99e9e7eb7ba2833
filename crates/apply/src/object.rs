//! The identity of an object, and its state as the server sent it.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::api::Fault;
use crate::discovery::{self, Resource};
use crate::json;

/// Which object something is about. It prints as kubectl names objects: `deployment.apps/web`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId {
    group: String,
    version: String,
    kind: String,
    namespace: Option<String>,
    name: String,
}

impl ObjectId {
    pub(crate) fn new(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Self {
        let (group, version) = split_api_version(api_version);
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            namespace: namespace.map(Into::into),
            name: name.into(),
        }
    }

    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// The API version within the group.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The group and version, as manifests spell them.
    pub fn api_version(&self) -> String {
        discovery::api_version(&self.group, &self.version)
    }

    /// The kind, as manifests spell it.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The namespace; `None` for a cluster-scoped object.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The name; empty while the server has yet to generate it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind and group as kubectl prints them: `deployment.apps`, `service`.
    pub fn type_name(&self) -> String {
        let kind = self.kind.to_lowercase();
        if self.group.is_empty() { kind } else { format!("{kind}.{}", self.group) }
    }

    /// The shell command that deletes the object.
    pub fn delete_command(&self) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into);
        let namespace = self.namespace().map(|name| format!(" -n {}", quoted(name))).unwrap_or_default();
        format!("kubectl delete {}{namespace}", quoted(&self.to_string()))
    }

    pub(crate) fn group_kind(&self) -> (&str, &str) {
        (&self.group, &self.kind)
    }

    /// What is the same in every API version of one object.
    pub(crate) fn without_version(&self) -> Self {
        Self { version: String::new(), ..self.clone() }
    }

    pub(crate) fn is_namespace(&self) -> bool {
        self.group_kind() == ("", "Namespace")
    }

    pub(crate) fn is_definition(&self) -> bool {
        self.group_kind() == ("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether deleting it deletes other objects along with it, whoever made them.
    pub(crate) fn is_container(&self) -> bool {
        self.is_namespace() || self.is_definition()
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.group.is_empty() && self.kind.eq_ignore_ascii_case("Secret")
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.is_empty() { "<unknown>" } else { &self.name };
        write!(f, "{}/{name}", self.type_name())
    }
}

pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// The group and kind that a CustomResourceDefinition defines.
pub(crate) fn defined_kind(definition: &Value) -> (&str, &str) {
    (json::text(definition, &["spec", "group"]), json::text(definition, &["spec", "names", "kind"]))
}

/// An object as the server sent it. It stays in its compact form, and is decoded for whoever needs its fields.
#[derive(Clone)]
pub(crate) struct Live {
    json: Bytes,
    resource: Arc<Resource>,
    pub(crate) meta: Arc<Meta>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Meta {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) uid: String,
    pub(crate) resource_version: String,
    pub(crate) deletion_timestamp: Option<String>,
}

impl Live {
    pub(crate) fn read(resource: &Arc<Resource>, json: Bytes) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Meta,
        }
        let head: Head = serde_json::from_slice(&json).map_err(Fault::unreadable)?;
        Ok(Self { json, resource: Arc::clone(resource), meta: Arc::new(head.metadata) })
    }

    /// A state that was worked out here, and that no server has seen.
    pub(crate) fn predicted(resource: &Arc<Resource>, object: &Value) -> Result<Self, Fault> {
        Self::read(resource, object.to_string().into())
    }

    pub(crate) fn value(&self) -> Result<Value, Fault> {
        self.decode(PhantomData)
    }

    /// The managed fields are half of an object's text, and most of the work of decoding it.
    pub(crate) fn without_managed_fields(&self) -> Result<Value, Fault> {
        self.decode(json::Without(&["metadata", "managedFields"]))
    }

    fn decode<'a>(&'a self, seed: impl DeserializeSeed<'a, Value = Value>) -> Result<Value, Fault> {
        let mut text = serde_json::Deserializer::from_slice(&self.json);
        let mut object = seed.deserialize(&mut text).map_err(Fault::unreadable)?;
        // The items of a built-in kind's list come without their type.
        if let Value::Object(fields) = &mut object {
            fields.entry("apiVersion").or_insert_with(|| self.resource.api_version().into());
            fields.entry("kind").or_insert_with(|| self.resource.kind.as_str().into());
        }
        Ok(object)
    }

    /// Its `metadata` without the managed fields, which costs far less than the whole.
    pub(crate) fn metadata(&self) -> Result<Value, Fault> {
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            metadata: BTreeMap<String, &'a RawValue>,
        }
        let Head { mut metadata } = serde_json::from_slice(&self.json).map_err(Fault::unreadable)?;
        metadata.remove("managedFields");
        let decode = |(key, raw): (String, &RawValue)| Ok((key, serde_json::from_str(raw.get())?));
        metadata.into_iter().map(decode).collect::<Result<Map<_, _>, _>>().map(Value::from).map_err(Fault::unreadable)
    }

    pub(crate) fn is_same_text(&self, other: &Self) -> bool {
        self.json == other.json
    }

    pub(crate) fn resource(&self) -> &Arc<Resource> {
        &self.resource
    }

    pub(crate) fn id(&self) -> ObjectId {
        let Meta { namespace, name, .. } = &*self.meta;
        ObjectId::new(&self.resource.api_version(), &self.resource.kind, namespace.as_deref(), name)
    }
}
