//! Seeded histories of a plan, strangers' writes, and the plan's apply. `RK_PLAN_HISTORIES=250` runs 1,000.
//!
//! Each must end with exactly the reviewed changes, or with a refusal and no write. After a refusal, the same change is
//! made without a plan: if that gives exactly the reviewed changes, the refusal was needless.

use std::collections::HashMap;
use std::sync::Once;

use fastrand::Rng;
use serde_json::{Value, json};

use super::oracle::{self, State};
use super::{new_key, write_chart};
use crate::support::api::items;
use crate::support::{Sandbox, number_from};

const KINDS: [&str; 3] = ["ConfigMap", "Deployment", "Gadget"];
const MERGE: &str = "application/merge-patch+json";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    ClientSide,
    ServerSide,
    Chart,
    ClientSideChart,
}

fn kind_of(name: &str) -> &'static str {
    KINDS.into_iter().find(|kind| name.starts_with(&kind.to_lowercase())).unwrap()
}

/// With few values, so that two draws often agree in a field.
fn object(name: &str, rng: &mut Rng) -> Value {
    let mut some = |keys: &[&str]| -> Value {
        keys.iter()
            .filter_map(|key| [None, Some("1"), Some("1"), Some("2")][rng.usize(..4)].map(|it| (*key, it)))
            .collect()
    };
    let mut object = json!({"kind": kind_of(name), "metadata": {"name": name, "labels": some(&["tier"])}});
    let (one, other) = (some(&["a", "b", "c"]), some(&["A", "B"]));
    let env: Value =
        other.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    match kind_of(name) {
        "ConfigMap" => (object["apiVersion"], object["data"]) = ("v1".into(), one),
        "Gadget" => {
            (object["apiVersion"], object["spec"]) =
                ("plans.example.org/v1".into(), json!({"knobs": one, "parts": env}))
        }
        _ => {
            let container = json!({"name": "app", "image": format!("app:{}", rng.u8(1..3)), "env": env});
            let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
            object["apiVersion"] = "apps/v1".into();
            object["spec"] = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
            if rng.bool() {
                object["spec"]["replicas"] = rng.u8(2..4).into();
            }
        }
    }
    object
}

struct History<'a> {
    sandbox: &'a Sandbox<'a>,
    /// The path of each kind, which takes the sandbox a discovery to find.
    collections: &'a HashMap<&'a str, String>,
    way: Way,
    /// Of the set or release, and the end of its objects' names.
    name: String,
    rng: Rng,
}

impl History<'_> {
    fn any_name(&mut self) -> String {
        format!("{}{}-{}", KINDS[self.rng.usize(..3)].to_lowercase(), self.rng.u8(..2), self.name)
    }

    /// `before` with some objects changed, dropped or added.
    fn manifests(&mut self, before: &Value, changes: usize) -> Value {
        let mut all = items(before).to_vec();
        for _ in 0..changes {
            let name = self.any_name();
            all.retain(|it| it["metadata"]["name"] != name);
            if all.is_empty() || self.rng.u8(..4) > 0 {
                all.push(object(&name, &mut self.rng));
            }
        }
        json!({"apiVersion": "v1", "kind": "List", "items": all})
    }

    fn line(&self, plans: bool, manifests: &Value) -> String {
        self.sandbox.write("input.json", manifests.to_string());
        let (name, namespace) = (&self.name, self.sandbox.namespace());
        let (apply, upgrade) = if plans { ("plan", "plan") } else { ("apply", "upgrade --install") };
        let set = format!("-f input.json --prune --applyset {name} -n {namespace}");
        match self.way {
            Way::ClientSide => format!("{apply} {set}"),
            Way::ServerSide => format!("{apply} {set} --server-side --force-conflicts"),
            Way::Chart => format!("chart {upgrade} {name} chart -f input.json"),
            Way::ClientSideChart => format!("chart {upgrade} {name} chart -f input.json --server-side=false"),
        }
    }

    fn state(&self, kinds: &[&str]) -> State {
        let all = kinds
            .iter()
            .flat_map(|kind| items(&self.sandbox.api().get(&self.collections[kind]).unwrap()["items"]).to_vec());
        all.map(|object| (object["metadata"]["name"].as_str().unwrap().to_owned(), object)).collect()
    }

    /// The server may refuse a deed, for want of its object.
    fn stranger(&mut self, planned: &Value) {
        let (name, api) = (self.any_name(), self.sandbox.api());
        let collection = &self.collections[kind_of(&name)];
        let (path, drawn) = (format!("{collection}/{name}?fieldManager=stranger"), object(&name, &mut self.rng));
        let (key, value) =
            (["a", "b", "z"][self.rng.usize(..3)], [json!("1"), json!("2"), Value::Null][self.rng.usize(..3)].clone());
        let create = |object: &Value| api.post(&format!("{collection}?fieldManager=stranger"), object);
        let answer = match (self.rng.u8(..12), kind_of(&name)) {
            (0 | 1, _) => api.patch(&path, MERGE, &json!({"metadata": {"annotations": {"note": value}}})),
            (2, _) => api.patch(&path, MERGE, &json!({"metadata": {"labels": {"tier": value}}})),
            (3, _) => api.patch(
                &format!("{collection}/{name}/status"),
                MERGE,
                &json!({"status": {"replicas": self.rng.u8(..)}}),
            ),
            (4..=6, "ConfigMap") => api.patch(&path, MERGE, &json!({"data": {key: value}})),
            (4..=6, "Gadget") => api.patch(&path, MERGE, &json!({"spec": {"knobs": {key: value}}})),
            (4, _) => api.patch(&path, MERGE, &json!({"spec": {"replicas": self.rng.u8(1..4)}})),
            (5 | 6, _) => {
                let container = json!({"name": "app", "env": [{"name": key.to_uppercase(), "value": value}]});
                let patch = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
                api.patch(&path, "application/strategic-merge-patch+json", &patch)
            }
            (7, _) => api.patch(&format!("{path}&force=true"), "application/apply-patch+yaml", &drawn),
            (8, _) => api.delete(&path),
            (9, _) => api.delete(&path).and_then(|_| create(&drawn)),
            (10, _) => create(items(planned).iter().find(|it| it["metadata"]["name"] == name).unwrap_or(&drawn)),
            _ => {
                let theirs = self.manifests(planned, 1);
                return drop(self.sandbox.rk(self.line(false, &theirs)).run());
            }
        };
        answer.unwrap();
    }

    /// Tells whether the plan was applied, or else whether its refusal was needed. `None` if no plan could be made.
    fn run(&mut self, recipient: &str) -> Option<Result<(), bool>> {
        let sandbox = self.sandbox;
        let old = self.manifests(&Value::Null, 6);
        sandbox.rk(self.line(false, &old)).succeeds();
        let new = self.manifests(&old, 3);
        (0..self.rng.u8(..3)).for_each(|_| self.stranger(&old));
        let line = format!("{} --out p.plan --recipient {recipient} -o json", self.line(true, &new));
        let summary = Some(sandbox.rk(line).run()).filter(|it| it.status == Some(0))?.json();
        let (reviewed, records) = (self.state(&KINDS), self.state(&["Secret"]));

        (0..self.rng.u8(1..4)).for_each(|_| self.stranger(&new));
        let (found, records_found) = (self.state(&KINDS), self.state(&["Secret"]));
        let judge = |left: &State| oracle::judge(&summary, &new, [&reviewed, &found, left]);
        let (applied, left) = (sandbox.rk("apply --plan p.plan --identity key").run(), self.state(&KINDS));
        let story = format!("{:?} {}: {summary}\n{}", self.way, self.name, applied.stderr);
        if applied.status == Some(0) {
            judge(&left).unwrap_or_else(|fault| panic!("{fault}\n{story}"));
            let again = sandbox.rk("apply --plan p.plan --identity key").run();
            assert!(again.status == Some(0) && self.state(&KINDS) == left, "applied again: {}\n{story}", again.stderr);
            return Some(Ok(()));
        }
        assert!(applied.status == Some(1) && left == found, "a refusal wrote\n{story}");
        assert_eq!(self.state(&["Secret"]), records_found, "a refusal wrote\n{story}");
        let has_moved_on = matches!(self.way, Way::Chart | Way::ClientSideChart) && records != records_found;
        let works = sandbox.rk(self.line(false, &new)).run().status == Some(0);
        let is_needed = has_moved_on || !works || judge(&self.state(&KINDS)).is_err();
        if !is_needed {
            eprintln!("needless refusal in {story}");
        }
        Some(Err(is_needed))
    }
}

fn run(way: Way) {
    static DEFINED: Once = Once::new();
    let sandbox = Sandbox::new();
    DEFINED.call_once(|| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
        sandbox.define(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "gadgets.plans.example.org"},
            "spec": {"group": "plans.example.org", "scope": "Namespaced", "names": {"kind": "Gadget", "plural": "gadgets"}, "versions": [version]},
        }));
    });
    write_chart(&sandbox);
    let collections = KINDS.into_iter().chain(["Secret"]).map(|kind| (kind, sandbox.collection(kind))).collect();
    let (recipient, wanted, mut ends) = (new_key(&sandbox), number_from("RK_PLAN_HISTORIES", 8), Vec::new());
    for seed in number_from("RK_PLAN_SEED", 0)..u64::MAX {
        let rng = Rng::with_seed(seed * 4 + way as u64);
        ends.extend(
            History { sandbox: &sandbox, collections: &collections, way, name: format!("h{seed}"), rng }
                .run(&recipient),
        );
        for collection in collections.values() {
            sandbox.api().delete(collection).unwrap().ok().unwrap();
        }
        if ends.len() as u64 == wanted {
            break;
        }
    }
    let [applied, refused, needless] =
        [Ok(()), Err(true), Err(false)].map(|end| ends.iter().filter(|it| **it == end).count());
    eprintln!("{way:?}: {applied} applied, {refused} refused with need, {needless} needlessly");
    assert!(applied > 0 && refused > 0 && needless == 0);
}

#[test]
fn client_side() {
    run(Way::ClientSide);
}

#[test]
fn server_side() {
    run(Way::ServerSide);
}

#[test]
fn chart() {
    run(Way::Chart);
}

#[test]
fn client_side_chart() {
    run(Way::ClientSideChart);
}
