//! An object's state as the server sent it.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use rk_core::ObjectId;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Fault;
use crate::discovery::Resource;

/// An object as the server sent it. It stays in its compact form, and is decoded for whoever needs its fields.
#[derive(Clone)]
pub struct Live {
    json: Bytes,
    resource: Arc<Resource>,
    /// The part of its metadata that is always decoded.
    pub meta: Arc<Meta>,
}

/// The metadata that identifies one state of an object.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    /// Its name.
    pub name: String,
    /// Its namespace; `None` if it is cluster-scoped.
    pub namespace: Option<String>,
    /// Its UID.
    pub uid: String,
    /// The version of this state.
    pub resource_version: String,
    /// Set while it is being deleted.
    pub deletion_timestamp: Option<String>,
}

impl Live {
    /// An object from its decoded form, as a test or a saved plan has it.
    ///
    /// ```
    /// use rk_client::api::Live;
    /// use rk_client::discovery::Resource;
    ///
    /// let maps = Resource::new("v1", "ConfigMap", "configmaps", true);
    /// let live = Live::new(maps, &serde_json::json!({"metadata": {"name": "app", "namespace": "shop"}})).unwrap();
    /// assert_eq!(live.id().to_string(), "configmap/app");
    /// ```
    pub fn new(resource: impl Into<Arc<Resource>>, object: &Value) -> Result<Self, Fault> {
        Self::read(&resource.into(), object.to_string().into())
    }

    /// An object of `resource` from its JSON text.
    pub fn read(resource: &Arc<Resource>, json: Bytes) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Meta,
        }
        let head: Head = serde_json::from_slice(&json).map_err(Fault::unreadable)?;
        Ok(Self { json, resource: Arc::clone(resource), meta: Arc::new(head.metadata) })
    }

    /// The whole object. A Secret comes with its values.
    pub fn value(&self) -> Result<Value, Fault> {
        self.decode(PhantomData)
    }

    /// The managed fields are half of an object's text, and most of the work of decoding it.
    pub fn without_managed_fields(&self) -> Result<Value, Fault> {
        self.decode(Without(&["metadata", "managedFields"]))
    }

    fn decode<'a>(&'a self, seed: impl DeserializeSeed<'a, Value = Value>) -> Result<Value, Fault> {
        // One check of the whole is faster than the parser's check of each string.
        let text = str::from_utf8(&self.json).map_err(|cause| Fault::Unreadable(cause.to_string()))?;
        let mut text = serde_json::Deserializer::from_str(text);
        let mut object = seed.deserialize(&mut text).map_err(Fault::unreadable)?;
        // The items of a built-in kind's list come without their type.
        if let Value::Object(fields) = &mut object {
            fields.entry("apiVersion").or_insert_with(|| self.resource.api_version().into());
            fields.entry("kind").or_insert_with(|| self.resource.kind.as_str().into());
        }
        Ok(object)
    }

    /// Its `metadata` without the managed fields, which costs far less than the whole.
    pub fn metadata(&self) -> Result<Value, Fault> {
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

    /// Whether both are the same bytes, which proves them equal without decoding.
    pub fn is_same_text(&self, other: &Self) -> bool {
        self.json == other.json
    }

    /// Its kind.
    pub fn resource(&self) -> &Arc<Resource> {
        &self.resource
    }

    /// Which object it is.
    pub fn id(&self) -> ObjectId {
        let Meta { namespace, name, .. } = &*self.meta;
        ObjectId::new(&self.resource.api_version(), &self.resource.kind, namespace.as_deref(), name)
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live").field("kind", &self.resource.kind).field("meta", &self.meta).finish_non_exhaustive()
    }
}

/// The serialised form of a [`Live`]. It holds a Secret's values.
#[derive(Serialize, Deserialize)]
struct Saved {
    resource: Resource,
    object: Value,
}

impl Serialize for Live {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = self.value().map_err(ser::Error::custom)?;
        Saved { resource: Resource::clone(&self.resource), object }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Live {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { resource, object } = Saved::deserialize(deserializer)?;
        Self::new(resource, &object).map_err(de::Error::custom)
    }
}

/// Decodes a map, and passes over the field at this path. What leads to the field must be maps.
struct Without<'p>(&'p [&'p str]);

impl<'de> DeserializeSeed<'de> for Without<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, text: D) -> Result<Value, D::Error> {
        text.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Without<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = match self.0 {
                [last] if *last == key => {
                    entries.next_value::<IgnoredAny>()?;
                    continue;
                }
                [first, rest @ ..] if *first == key => entries.next_value_seed(Without(rest))?,
                _ => entries.next_value()?,
            };
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_survives_being_saved_and_its_debug_form_shows_no_values() {
        let secret = serde_json::json!({"metadata": {"name": "db", "uid": "1"}, "data": {"key": "aHVudGVyMg=="}});
        let live = Live::new(Resource::builtin("v1", "Secret").unwrap(), &secret).unwrap();
        let restored: Live = serde_json::from_str(&serde_json::to_string(&live).unwrap()).unwrap();
        assert_eq!((restored.value().unwrap(), restored.resource()), (live.value().unwrap(), live.resource()));
        assert_eq!(restored.meta.uid, "1");
        assert!(!format!("{restored:?}").contains("aHVudGVyMg"));
    }

    #[test]
    fn only_the_field_at_the_path_is_passed_over() {
        let text = r#"{"a": {"b": [{"c": 1}], "c": {"b": 2}}, "b": 3}"#;
        let decoded = Without(&["a", "b"]).deserialize(&mut serde_json::Deserializer::from_str(text)).unwrap();
        assert_eq!(decoded, serde_json::json!({"a": {"c": {"b": 2}}, "b": 3}));
    }
}
