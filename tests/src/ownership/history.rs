//! One object's life at the hands of several managers.

use std::collections::BTreeMap;

use fastrand::Rng;
use rk_merge::ServerSide;
use rk_schemas::Schema;
use serde_json::{Value, json};

use super::judge::{Tally, content, difference};
use crate::draw::{draw, drop_something, pointer_into};
use crate::support::Api;
use crate::support::api::{APPLY_PATCH, JSON_PATCH, MERGE_PATCH, Resource, items};

const MANAGERS: [&str; 3] = ["alice", "bob", "kubectl"];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A kind of `menus.yaml`, with what the server says of each of its versions.
#[derive(Clone)]
pub(super) struct Subject {
    pub(super) entry: Value,
    pub(super) versions: Vec<(Resource, Schema)>,
}

pub(super) struct History<'h> {
    api: &'h Api,
    subject: &'h Subject,
    namespace: &'h str,
    name: String,
    rng: Rng,
    /// The version that the present step uses.
    version: usize,
    /// The last manifest of each manager and subresource.
    manifests: BTreeMap<(&'static str, &'static str), Value>,
}

impl<'h> History<'h> {
    pub(super) fn begin(api: &'h Api, subject: &'h Subject, namespace: &'h str, seed: u64) -> Self {
        let (name, rng) = (format!("seed-{seed}"), Rng::with_seed(seed));
        let mut history = Self { api, subject, namespace, name, rng, version: 0, manifests: BTreeMap::new() };
        for _ in 0..100 {
            let manifest = history.manifest();
            let answer = if history.rng.bool() {
                history.manifests.insert(("alice", ""), manifest.clone());
                api.patch(&history.path("", "alice"), APPLY_PATCH, &manifest)
            } else {
                api.post(&format!("{}?fieldManager=creator", history.collection()), &manifest)
            };
            if answer.unwrap().status == 201 {
                return history;
            }
        }
        panic!("the menu of {} gives no valid object", subject.entry["kind"]);
    }

    /// Mostly an apply, which is judged. The other writes only stir things up, and the server may refuse them.
    pub(super) fn step(&mut self, tally: &mut Tally) -> Result<(), String> {
        self.version = if self.rng.u8(..100) == 0 { self.subject.versions.len() - 1 } else { 0 };
        let manager = self.rng.choice(MANAGERS).unwrap();
        let (subresource, manager, content_type, patch) = match self.rng.u8(..100) {
            0..8 => ("", manager, MERGE_PATCH, self.manifest()),
            8..12 => ("", "editor", JSON_PATCH, self.edit()),
            12..15 => ("", "kubectl-client-side-apply", MERGE_PATCH, self.annotated_manifest()),
            15 => ("", "editor", MERGE_PATCH, json!({"metadata": {"managedFields": [{}]}})),
            16..19 if self.has("status") => ("status", "controller", MERGE_PATCH, self.manifest()),
            19..21 if self.has("scale") => ("scale", "scaler", MERGE_PATCH, json!({"spec": {"replicas": 7}})),
            21..33 if self.has("status") => return self.apply(manager, "status", tally),
            _ => return self.apply(manager, "", tally),
        };
        self.api.patch(&self.path(subresource, manager), content_type, &patch).unwrap();
        Ok(())
    }

    fn apply(&mut self, manager: &'static str, subresource: &'static str, tally: &mut Tally) -> Result<(), String> {
        let (resource, schema) = &self.subject.versions[self.version];
        let mut manifest = match (self.manifests.remove(&(manager, subresource)), self.rng.u8(..10)) {
            (Some(manifest), 0..4) => manifest,
            (Some(mut manifest), 4..6) => {
                drop_something(&mut manifest, &mut self.rng);
                manifest
            }
            _ => self.manifest(),
        };
        manifest["apiVersion"] = resource.api_version().into();
        let force = self.rng.u8(..10) < 4;

        let live = self.live();
        let path = format!("{}&force={force}", self.path(subresource, manager));
        let answer = self.api.patch(&path, APPLY_PATCH, &manifest).unwrap();
        let apply = ServerSide::new(schema, &manifest, manager).subresource(subresource).force(force);
        let (actual, defaulted) = (content(&answer.body), items(&self.subject.entry["defaulted"]));
        let judged = tally.judge(apply, &live, &answer, |predicted| difference(predicted, &actual, defaulted));
        let judged = judged
            .map_err(|fault| format!("{fault}\n  {path}\n  sent {manifest}\n  live {live}\n  got {}", answer.body));
        self.manifests.insert((manager, subresource), manifest);
        judged
    }

    fn manifest(&mut self) -> Value {
        let fullness = self.rng.choice([0.2, 0.4, 0.7]).unwrap();
        let mut manifest = draw(&self.subject.entry["menu"], fullness, &mut self.rng);
        let resource = &self.subject.versions[self.version].0;
        manifest["apiVersion"] = resource.api_version().into();
        manifest["kind"] = resource.kind.as_str().into();
        manifest["metadata"]["name"] = self.name.as_str().into();
        manifest
    }

    fn annotated_manifest(&mut self) -> Value {
        let mut manifest = self.manifest();
        manifest["metadata"]["annotations"][LAST_APPLIED] = manifest.to_string().into();
        manifest
    }

    /// Removes something, or repeats an item of a list.
    fn edit(&mut self) -> Value {
        let pointer = pointer_into(&self.live(), &mut self.rng).unwrap_or("/absent".to_owned());
        match pointer.rsplit_once('/') {
            Some((list, index)) if index.parse::<u8>().is_ok() && self.rng.bool() => {
                json!([{"op": "copy", "from": pointer, "path": format!("{list}/-")}])
            }
            _ => json!([{"op": "remove", "path": pointer}]),
        }
    }

    fn live(&self) -> Value {
        self.api.get(&format!("{}/{}", self.collection(), self.name)).unwrap()
    }

    fn has(&self, subresource: &str) -> bool {
        items(&self.subject.entry["subresources"]).iter().any(|name| name == subresource)
    }

    fn collection(&self) -> String {
        self.subject.versions[self.version].0.collection(self.namespace)
    }

    fn path(&self, subresource: &str, manager: &str) -> String {
        let object = format!("{}/{}/{subresource}", self.collection(), self.name);
        format!("{}?fieldManager={manager}", object.trim_end_matches('/'))
    }
}
