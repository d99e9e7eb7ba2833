//! The kinds of work that a history is made of.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::containers::Containers;
use crate::releases::write_app;
use crate::support::Sandbox;

/// Its length is a multiple of three, so that its Base64 has no padding.
pub(super) const PASSWORD: &str = "s3cret-words";

#[derive(Clone, Copy, Debug)]
pub(super) enum Work {
    Prune,
    Atomic,
    Chart,
    Sharing,
    Instances,
}

/// What stays the same throughout a history.
pub(super) struct Setting {
    work: Work,
    namespace: String,
    is_server_side: bool,
    /// Another app uses the shared dependency.
    has_keeper: bool,
    containers: Containers,
    /// Only some histories have one, since a CRD costs the server far more than any other object.
    has_crd: bool,
}

/// One run, and what it should leave.
pub(super) struct Wish {
    pub(super) command: String,
    pub(super) input: String,
    /// The label `mark`, or else the replicas, of each object by `KIND/NAME`.
    pub(super) marks: BTreeMap<String, String>,
    /// About how many requests it takes.
    pub(super) requests: usize,
}

impl Work {
    /// An apply has a lock only while it prunes.
    pub(super) fn has_a_lease(self) -> bool {
        matches!(self, Self::Chart | Self::Sharing)
    }

    pub(super) fn prepare(self, sandbox: &Sandbox, rng: &mut Rng) -> Setting {
        let (is_server_side, has_keeper) = (rng.bool(), rng.bool());
        match self {
            Self::Chart => {
                sandbox.write("all/Chart.yaml", "{apiVersion: v2, name: all, version: 1.0.0}");
                sandbox.write("all/templates/all.yaml", "{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}");
                let hook = json!({"name": "hook", "annotations": {"helm.sh/hook": "pre-upgrade,post-install"}});
                let hook = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": hook});
                sandbox.write("all/templates/hook.yaml", hook.to_string());
            }
            Self::Sharing => {
                write_app(sandbox);
                if has_keeper {
                    sandbox.rk("chart install keeper app").succeeds();
                }
            }
            Self::Prune | Self::Atomic | Self::Instances => {}
        }
        let (namespace, containers) = (sandbox.namespace().into(), Containers::of(sandbox));
        Setting { work: self, namespace, is_server_side, has_keeper, containers, has_crd: rng.u8(..3) == 0 }
    }
}

impl Setting {
    /// It leaves out the objects that strangers have `taken`.
    pub(super) fn wish(&self, taken: &BTreeSet<String>, rng: &mut Rng) -> Wish {
        let side = format!("--server-side={}", self.is_server_side);
        let common = format!("-f - {side} --request-timeout=2s -v={}", rng.choice([0, 0, 6, 9]).unwrap());
        let prune = format!("apply {common} --prune --applyset set --applyset-namespace {}", self.namespace);
        let (mut objects, marks) = draw_objects(taken, rng);
        objects.extend(self.containers.namespace_manifests().into_iter().take(rng.choice([0, 0, 1, 2]).unwrap()));
        if self.has_crd && rng.bool() {
            objects.push(self.containers.crd_manifest());
        }
        match self.work {
            Work::Prune => Wish { command: prune + " --wait=ready", input: stream(&objects), marks, requests: 12 },
            Work::Atomic => {
                Wish { command: prune + " --atomic --wait=ready", input: stream(&objects), marks, requests: 18 }
            }
            Work::Chart => {
                let flag =
                    rng.choice(["", "--wait --wait-for-jobs", "--rollback-on-failure", "--cleanup-on-fail"]).unwrap();
                let command = format!("chart upgrade --install web all -f - {side} {flag}");
                Wish { command, input: json!({"objects": objects}).to_string(), marks, requests: 22 }
            }
            Work::Sharing => self.sharing(rng.u8(..3) > 0),
            Work::Instances => instances(&common, rng),
        }
    }

    fn sharing(&self, is_wanted: bool) -> Wish {
        let has_provider = is_wanted || self.has_keeper;
        let objects = [
            (is_wanted, "configmap/a", ""),
            (self.has_keeper, "configmap/keeper", ""),
            (has_provider, "service/shared-mq-mq", ""),
            (has_provider, "deployment.apps/shared-mq-mq", "1"),
        ];
        let marks = objects.into_iter().filter(|it| it.0).map(|(_, name, mark)| (name.into(), mark.into())).collect();
        let command = if is_wanted { "chart upgrade --install a app" } else { "chart uninstall a --ignore-not-found" };
        Wish { command: command.into(), input: String::new(), marks, requests: 28 }
    }
}

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// ConfigMaps, a Secret, a Service, and a Job that has to be waited for whenever it is new.
fn draw_objects(taken: &BTreeSet<String>, rng: &mut Rng) -> (Vec<Value>, BTreeMap<String, String>) {
    let maps = ["a", "b", "c", "d", "e", "f"].map(|name| ("ConfigMap", name, "data", json!({"key": "value"})));
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "task:1"}]});
    let others = [
        ("Job", rng.choice(["one", "two", "three"]).unwrap(), "spec", json!({"template": {"spec": pod}})),
        ("Secret", "login", "stringData", json!({"password": PASSWORD})),
        ("Service", "web", "spec", json!({"clusterIP": "None"})),
    ];
    let (mut objects, mut marks) = (Vec::new(), BTreeMap::new());
    for (kind, name, field, content) in maps.into_iter().chain(others) {
        if name == "a" || (rng.u8(..3) > 0 && !taken.contains(name)) {
            let mark = rng.char('x'..='y').to_string();
            let metadata = json!({"name": name, "labels": {"mark": mark}});
            let (version, group) = if kind == "Job" { ("batch/v1", ".batch") } else { ("v1", "") };
            objects.push(json!({"apiVersion": version, "kind": kind, "metadata": metadata, field: content}));
            marks.insert(format!("{}{group}/{name}", kind.to_lowercase()), mark);
        }
    }
    (objects, marks)
}

fn instances(flags: &str, rng: &mut Rng) -> Wish {
    let mut marks = BTreeMap::from([("service/wave-db-headless".to_owned(), String::new())]);
    let (mut templates, mut total) = (Vec::new(), 0);
    for name in ["big", "far", ""] {
        let replicas = rng.u8(u8::from(name.is_empty())..3);
        total += replicas;
        if replicas > 0 {
            marks.insert(format!("statefulset.apps/wave-db-{name}").trim_end_matches('-').into(), replicas.to_string());
            templates.extend((!name.is_empty()).then(|| json!({"name": name, "replicas": replicas})));
        }
    }
    let document = |kind, name, spec| json!({"apiVersion": "apps.kubeblocks.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let component = json!({"name": "db", "componentDef": "db", "replicas": total, "instances": templates});
    let documents = [
        document("ComponentDefinition", "db", json!({"runtime": {"containers": [{"name": "db", "image": "db:1"}]}})),
        document("Cluster", "wave", json!({"componentSpecs": [component]})),
    ];
    Wish { command: format!("instances apply {flags}"), input: stream(&documents), marks, requests: 12 }
}
