//! An object's state as the server sent it.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use rk_core::ObjectId;
use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::api::Fault;
use crate::discovery::Resource;
use crate::json;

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
