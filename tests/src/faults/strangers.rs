//! People, sets and releases that put objects among a run's own, or take some of those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use serde_json::{Value, json};

use super::containers::Containers;
use crate::support::{Api, Sandbox};

const MERGE_PATCH: &str = "application/merge-patch+json";
/// The ConfigMaps of a run that strangers may take or mark.
const WITHIN_REACH: [&str; 3] = ["d", "e", "f"];

#[derive(Clone)]
pub(super) struct Strangers {
    api: Api,
    namespace: String,
    containers: Containers,
    state: Arc<Mutex<State>>,
}

struct State {
    rng: Rng,
    /// The resource version of each of their objects, by its API path.
    theirs: BTreeMap<String, String>,
    /// The UID of each of the run's objects that they have marked to be kept.
    marked: BTreeMap<String, String>,
    taken: BTreeSet<String>,
    deeds: Vec<String>,
}

impl Strangers {
    pub(super) fn new(sandbox: &Sandbox, containers: &Containers, rng: Rng) -> Self {
        let (theirs, marked, taken, deeds) = Default::default();
        let state = Arc::new(Mutex::new(State { rng, theirs, marked, taken, deeds }));
        Self {
            api: sandbox.api().clone(),
            namespace: sandbox.namespace().into(),
            containers: containers.clone(),
            state,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn map(&self, name: &str) -> String {
        format!("/api/v1/namespaces/{}/configmaps/{name}", self.namespace)
    }

    fn find(&self, path: &str) -> Option<Value> {
        let answer = self.api.read(path).unwrap();
        (answer.status == 200).then(|| answer.ok().unwrap())
    }

    /// The run's ConfigMaps that are no longer its own.
    pub(super) fn taken(&self) -> BTreeSet<String> {
        self.state().taken.clone()
    }

    /// Whether the ConfigMap of this name is there because of them, whatever the run wishes.
    pub(super) fn account_for(&self, name: &str) -> bool {
        let (state, path) = (self.state(), self.map(name));
        state.theirs.contains_key(&path) || state.marked.contains_key(&path)
    }

    pub(super) fn deeds(&self) -> Vec<String> {
        self.state().deeds.clone()
    }

    fn note(&self, deed: &str, path: &str) {
        let version = self.api.get(path).unwrap()["metadata"]["resourceVersion"].as_str().unwrap().to_owned();
        let mut state = self.state();
        state.theirs.insert(path.into(), version);
        state.deeds.push(deed.into());
    }

    /// One of the run's ConfigMaps that exists, and that `is_wished` does not pick.
    fn victim(&self, is_wished: impl Fn(&str) -> bool) -> Option<&'static str> {
        let name = self.state().rng.choice(WITHIN_REACH).unwrap();
        (!is_wished(name) && !self.account_for(name) && self.find(&self.map(name)).is_some()).then_some(name)
    }

    /// What a person does, at any moment.
    pub(super) fn intrude(&self, is_wished: impl Fn(&str) -> bool) {
        let name = format!("theirs-{}", self.deeds().len());
        let choice = self.state().rng.u8(..5);
        let (deed, (collection, mut object)) = match choice {
            0 | 1 => ("an object in the Namespace", self.containers.in_namespace()),
            2 => ("an object of the CRD", self.containers.of_crd()),
            3 => return self.mark(is_wished),
            _ => return self.relabel(is_wished),
        };
        object["metadata"]["name"] = name.as_str().into();
        if self.containers.are_steady() && self.api.post(&collection, &object).unwrap().status == 201 {
            self.note(deed, &format!("{collection}/{name}"));
        }
    }

    fn mark(&self, is_wished: impl Fn(&str) -> bool) {
        let Some(name) = self.victim(is_wished) else { return };
        let patch = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
        let Ok(marked) = self.api.patch(&self.map(name), MERGE_PATCH, &patch).unwrap().ok() else { return };
        let mut state = self.state();
        state.marked.insert(self.map(name), marked["metadata"]["uid"].to_string());
        state.deeds.push("a keep mark".into());
    }

    fn relabel(&self, is_wished: impl Fn(&str) -> bool) {
        let Some(name) = self.victim(is_wished) else { return };
        let patch = json!({"metadata": {"labels": {"applyset.kubernetes.io/part-of": "another"}}});
        if self.api.patch(&self.map(name), MERGE_PATCH, &patch).unwrap().status == 200 {
            self.state().taken.insert(name.into());
            self.note("a member taken by hand", &self.map(name));
        }
    }

    /// What they do between two runs, where another set or release can have a whole run of its own.
    pub(super) fn visit(&self, sandbox: &Sandbox) {
        let number = self.deeds().len();
        let choice = self.state().rng.u8(..6);
        if choice >= 2 {
            return self.intrude(|_| false);
        }
        let (far, name) = (self.containers.namespace(), format!("theirs-{number}"));
        let has_far = self.find(&format!("/api/v1/namespaces/{far}")).is_some();
        let mut places = vec![(if has_far { far } else { &self.namespace }, name.as_str())];
        let victim = self.victim(|_| false);
        places.extend(victim.map(|name| (self.namespace.as_str(), name)));
        let object = |(namespace, name): &(&str, &str)| {
            let metadata = json!({"name": name, "namespace": namespace});
            format!("---\n{}\n", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
        };
        sandbox.write("theirs/Chart.yaml", "{apiVersion: v2, name: theirs, version: 1.0.0}");
        sandbox.write("theirs/templates/all.yaml", places.iter().map(object).collect::<String>());
        let (deed, command) = match choice {
            0 => ("another release", format!("chart install {name} theirs --take-ownership --server-side=false")),
            _ => {
                let set = format!("--prune --applyset {name} --applyset-namespace {}", self.namespace);
                ("another set", format!("apply -f theirs/templates {set}"))
            }
        };
        sandbox.rk(command).succeeds();
        self.state().taken.extend(victim.map(Into::into));
        for (namespace, name) in places {
            self.note(deed, &format!("/api/v1/namespaces/{namespace}/configmaps/{name}"));
        }
    }

    #[track_caller]
    pub(super) fn assert_unharmed(&self, story: &str) {
        let state = self.state();
        let field = |path: &str, field: &str| self.find(path).map(|it| it["metadata"][field].clone());
        for (path, version) in &state.theirs {
            assert_eq!(
                field(path, "resourceVersion"),
                Some(version.as_str().into()),
                "{path}, {:?}: {story}",
                state.deeds
            );
        }
        for (path, uid) in &state.marked {
            assert_eq!(field(path, "uid").map(|it| it.to_string()).as_ref(), Some(uid), "{path} was marked: {story}");
        }
    }
}
