//! Learns which zero values the server drops, which OpenAPI does not say.
//!
//! Each kind is sent in dry runs with every field at every depth filled in. Validation refuses such objects, but by
//! then the audit log has them as the server decoded, defaulted and encoded them.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use xtask::{ControlPlane, User};

use super::catalog::Catalog;

/// The types of scalar that are zero in each probe. The others are not, since defaults may depend on them.
const PROBES: [&[&str]; 5] =
    [&[], &["boolean"], &["integer", "number"], &["string"], &["boolean", "integer", "number", "string"]];

/// A type's name and a field's.
type Field = (String, String);

/// The fields whose zero value came back absent wherever it was sent, and which the server does store otherwise.
pub(super) fn omitted(plane: &ControlPlane, catalog: &Catalog) -> Result<Vec<Field>> {
    let api = plane.api(User::Admin);
    let mut probes = Vec::new();
    for kind in catalog.kinds.iter().filter(|kind| kind.resource.allows("patch")) {
        for zeroed in PROBES {
            let mut object =
                Filler { catalog, zeroed, open_types: Vec::new() }.named(&kind.type_name).unwrap_or_default();
            object["apiVersion"] = kind.resource.api_version().into();
            object["kind"] = kind.resource.kind.as_str().into();
            let uri = format!("{}?dryRun=All&fieldManager=probe-{}", kind.resource.collection("default"), probes.len());
            let answer = api.post(&uri, &object)?;
            probes.push((&kind.type_name, uri, object, answer));
        }
    }

    let events = wait_for_events(plane, probes.len())?;
    let mut findings = Findings::default();
    for (type_name, uri, sent, answer) in &probes {
        let event = events.iter().find(|event| event["requestURI"] == *uri);
        let understood = event.and_then(|event| event.get("requestObject"));
        let understood = understood.with_context(|| format!("the server did not decode {uri}: {}", answer.body))?;
        findings.compare(catalog, &json!({"$ref": type_name}), sent, understood);
    }
    let Findings { zero_absent, zero_present, other_present } = findings;
    Ok(zero_absent.into_iter().filter(|field| !zero_present.contains(field) && other_present.contains(field)).collect())
}

fn wait_for_events(plane: &ControlPlane, count: usize) -> Result<Vec<Value>> {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        let events = plane.audit_events()?;
        if events.len() >= count {
            return Ok(events);
        }
        ensure!(Instant::now() < deadline, "the audit log has {} of {count} probes", events.len());
        thread::sleep(Duration::from_millis(100));
    }
}

struct Filler<'c> {
    catalog: &'c Catalog,
    zeroed: &'c [&'c str],
    /// A type that contains itself is filled in once.
    open_types: Vec<&'c str>,
}

impl<'c> Filler<'c> {
    /// Types without fields (quantities, times, free-form content) have no zero value to probe, and are left out.
    fn named(&mut self, name: &'c str) -> Option<Value> {
        let fields = &self.catalog.types.get(name)?.fields;
        if fields.is_empty() || self.open_types.contains(&name) {
            return None;
        }
        self.open_types.push(name);
        let filled: Map<_, _> =
            fields.iter().filter_map(|(name, field)| Some((name.clone(), self.fill(field)?))).collect();
        self.open_types.pop();
        Some(filled.into())
    }

    fn fill(&mut self, schema: &'c Value) -> Option<Value> {
        if let Some(name) = schema["$ref"].as_str() {
            return self.named(name);
        }
        let json_type = schema["type"].as_str()?;
        let zero = self.zeroed.contains(&json_type);
        Some(match json_type {
            "array" => json!([self.fill(&schema["items"])?]),
            "object" => json!({"key": self.fill(&schema["additionalProperties"])?}),
            "boolean" => json!(!zero),
            "integer" | "number" => json!(u8::from(!zero)),
            // Also valid as base64.
            _ => json!(if zero { "" } else { "text" }),
        })
    }
}

#[derive(Default)]
struct Findings {
    zero_absent: BTreeSet<Field>,
    /// As itself, or as a default.
    zero_present: BTreeSet<Field>,
    other_present: BTreeSet<Field>,
}

impl Findings {
    /// What lies in a part that the server dropped as a whole shows nothing either way.
    fn compare(&mut self, catalog: &Catalog, schema: &Value, sent: &Value, understood: &Value) {
        let named = schema["$ref"].as_str().and_then(|name| catalog.types.get_key_value(name));
        match (named, sent) {
            _ if understood.is_null() => {}
            (Some((type_name, definition)), _) => {
                for (name, field) in &definition.fields {
                    match &sent[name] {
                        Value::Null => {}
                        inner @ (Value::Array(_) | Value::Object(_)) => {
                            self.compare(catalog, field, inner, &understood[name])
                        }
                        scalar => self.note((type_name.clone(), name.clone()), scalar, understood.get(name).is_some()),
                    }
                }
            }
            (None, Value::Array(_)) => self.compare(catalog, &schema["items"], &sent[0], &understood[0]),
            (None, Value::Object(_)) => {
                self.compare(catalog, &schema["additionalProperties"], &sent["key"], &understood["key"]);
            }
            (None, _) => {}
        }
    }

    fn note(&mut self, field: Field, sent: &Value, present: bool) {
        let zero = *sent == false || *sent == 0 || *sent == "";
        match (zero, present) {
            (true, false) => self.zero_absent.insert(field),
            (true, true) => self.zero_present.insert(field),
            (false, true) => self.other_present.insert(field),
            (false, false) => return,
        };
    }
}
