//! Writes a random base under random layers. Names come from small pools, so that things meet and collide.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::write;

const NAMES: [&str; 3] = ["web", "db", "web-db"];
const WORDS: [&str; 9] = ["a", "b", "80", "true", "yes", "1.10", "x: y", "", "$(HOST)"];
const LABELS: [&str; 3] = ["app", "tier", "example.com/zone"];
const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// Gives the root.
pub(crate) fn write_random(folder: &Path, seed: u64) -> PathBuf {
    let dice = Dice(std::cell::RefCell::new(Rng::with_seed(seed)));
    let save = |name: &str, value: Value| write(folder, name, rk_yaml::to_yaml(&value));
    let objects: Vec<_> = dice.objects().iter().map(rk_yaml::to_yaml).collect();
    write(folder, "base/objects.yaml", objects.join("---\n"));

    for layer in ["base", "component", "one", "two", "root"] {
        save(&format!("{layer}/specs.yaml"), dice.specs());
    }

    let mut base = dice.layer(&["objects.yaml"]);
    base["configMapGenerator"] = json!([dice.generator("create")]);
    base["secretGenerator"] = json!([dice.generator("create")]);
    if dice.one_in(5) {
        base["vars"] = json!([{"name": "HOST", "objref": {"apiVersion": "v1", "kind": "Service", "name": "web"}}]);
    }
    save("base/kustomization.yaml", base);

    let mut component = dice.layer(&[]);
    (component["kind"], component["resources"]) = ("Component".into(), json!([]));
    save("component/kustomization.yaml", component);

    let copies = if dice.one_in(4) { &["../one", "../two"][..] } else { &["../one"] };
    for copy in copies {
        let (mut overlay, name) = (dice.layer(&["../base"]), copy.trim_start_matches("../"));
        if copies.len() > 1 {
            overlay[dice.pick(&["namePrefix", "nameSuffix"])] = name.into();
        }
        if dice.one_in(3) {
            overlay["components"] = json!(["../component"]);
        }
        if dice.one_in(2) {
            overlay[dice.pick(&["configMapGenerator", "secretGenerator"])] =
                json!([dice.generator(dice.pick(&["merge", "replace"]))]);
        }
        save(&format!("{name}/kustomization.yaml"), overlay);
    }

    let mut root = if copies.len() > 1 { json!({"resources": copies, "namespace": "all"}) } else { dice.layer(copies) };
    if dice.one_in(6) {
        root["buildMetadata"] =
            dice.some(&["originAnnotations", "transformerAnnotations", "managedByLabel"], |it| it.into());
    }
    if dice.one_in(6) {
        root["sortOptions"] = json!({"order": "fifo"});
    }
    save("root/kustomization.yaml", root);
    folder.join("root")
}

struct Dice(std::cell::RefCell<Rng>);

impl Dice {
    fn one_in(&self, count: usize) -> bool {
        self.0.borrow_mut().usize(..count) == 0
    }

    fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.0.borrow_mut().usize(..choices.len())].clone()
    }

    /// A list made from some of `keys`, in any order.
    fn some<T: Copy>(&self, keys: &[T], make: impl Fn(T) -> Value) -> Value {
        let mut keys = keys.to_vec();
        self.0.borrow_mut().shuffle(&mut keys);
        keys.into_iter().filter(|_| !self.one_in(3)).map(make).collect()
    }

    /// `map` without about half of its entries, but with `kept`.
    fn thin(&self, mut map: Value, kept: &[&str]) -> Value {
        map.as_object_mut().unwrap().retain(|key, _| kept.contains(&key.as_str()) || self.one_in(2));
        map
    }

    fn pairs(&self) -> Value {
        self.thin(Map::from_iter(LABELS.map(|key| (key.to_owned(), self.pick(&WORDS).into()))).into(), &[])
    }

    /// Lets a part of a patch be a directive now and then.
    fn directed(&self, mut map: Value, is_patch: bool) -> Value {
        if is_patch && self.one_in(7) {
            map["$patch"] = self.pick(&["delete", "replace", "merge"]).into();
        }
        map
    }

    fn reference(&self) -> Value {
        json!({"name": self.pick(&["settings", "web", "other"])})
    }

    fn container(&self, name: &str, is_patch: bool) -> Value {
        let port = |port| {
            self.thin(
                json!({"containerPort": port, "protocol": self.pick(&["TCP", "UDP"]), "name": self.pick(&NAMES)}),
                &["containerPort"],
            )
        };
        let container = json!({
            "name": name,
            "image": self.pick(&["web", "web:1", "example.com:5000/db:2", "db@sha256:abc", "web-db:1@sha256:abc"]),
            "args": self.some(&WORDS[..3], Value::from),
            "env": self.some(&["A", "B", "C"], |name| self.directed(json!({"name": name, "value": self.pick(&WORDS)}), is_patch)),
            "envFrom": [{"configMapRef": self.reference()}, {"secretRef": self.reference()}],
            "ports": self.some(&[80, 80, 443][usize::from(is_patch)..], |number| self.directed(port(number), is_patch)),
            "resources": if self.one_in(4) { Value::Null } else { self.directed(json!({"limits": self.thin(json!({"cpu": self.pick(&[json!(1), json!("2"), json!(0.5)]), "memory": "1Gi"}), &[])}), is_patch) },
        });
        self.directed(self.thin(container, if is_patch { &["name"] } else { &["name", "image"] }), is_patch)
    }

    fn template(&self, is_patch: bool) -> Value {
        let mut containers = self.some(&NAMES, |name| self.container(name, is_patch));
        let volume = |name| self.directed(json!({"name": name, "configMap": self.reference()}), is_patch);
        if let Some(list) = containers.as_array_mut().filter(|_| is_patch && self.one_in(10)) {
            list.push(json!({"$patch": "replace"}));
        }
        let spec = json!({
            "containers": containers,
            "initContainers": if self.one_in(4) { Value::Null } else { json!([self.container("db", is_patch)]) },
            "volumes": self.some(&NAMES, volume),
            "serviceAccountName": self.pick(&NAMES),
            "imagePullSecrets": [self.reference()],
        });
        json!({"metadata": self.thin(json!({"labels": self.pairs(), "annotations": self.pairs()}), &[]), "spec": self.thin(spec, &["containers"])})
    }

    fn object(&self, api_version: &str, kind: &str, name: &str, mut body: Value) -> Value {
        let metadata = json!({"name": name, "labels": self.pairs(), "annotations": self.pairs(), "finalizers": self.some(&NAMES, Value::from)});
        (body["apiVersion"], body["kind"], body["metadata"]) =
            (api_version.into(), kind.into(), self.thin(metadata, &["name"]));
        body
    }

    fn deployment(&self, is_patch: bool) -> Value {
        let spec = json!({"replicas": self.pick(&[json!(1), json!("2"), Value::Null]), "selector": {"matchLabels": self.pairs()}, "template": self.template(is_patch)});
        self.object("apps/v1", "Deployment", "web", json!({"spec": self.thin(spec, &["template"])}))
    }

    fn service(&self, is_patch: bool) -> Value {
        let port = |port| {
            self.directed(
                self.thin(
                    json!({"port": port, "protocol": "TCP", "targetPort": self.pick(&[json!(8080), json!("http")])}),
                    &["port"],
                ),
                is_patch,
            )
        };
        self.object(
            "v1",
            "Service",
            "web",
            json!({"spec": {"ports": self.some(&[80, 443], port), "selector": self.pairs()}}),
        )
    }

    fn objects(&self) -> Vec<Value> {
        let subject = |name| {
            self.thin(
                json!({"kind": "ServiceAccount", "name": name, "namespace": self.pick(&["default", "prod"])}),
                &["kind", "name"],
            )
        };
        let binding = |kind| json!({"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": "web"}, "subjects": self.some(&["web", "db", "default"], subject)});
        let rules = json!({"rules": [{"resourceNames": ["settings", "web"]}]});
        let service = self.thin(json!({"name": "web", "namespace": self.pick(&["default", "prod"])}), &["name"]);
        let others = [
            self.object(
                "apps/v1",
                "StatefulSet",
                "db",
                json!({"spec": {"serviceName": "web", "template": self.template(false), "volumeClaimTemplates": [{}]}}),
            ),
            self.object(
                "batch/v1",
                "CronJob",
                "db",
                json!({"spec": {"jobTemplate": {"spec": {"template": self.template(false)}}}}),
            ),
            self.object("example.com/v1", "Widget", "web", json!({"spec": {"template": self.template(false)}})),
            self.object(
                "autoscaling/v2",
                "HorizontalPodAutoscaler",
                "web",
                json!({"spec": {"scaleTargetRef": {"name": "web"}}}),
            ),
            self.object(
                "admissionregistration.k8s.io/v1",
                "ValidatingWebhookConfiguration",
                "web",
                json!({"webhooks": [{"name": "a", "clientConfig": {"service": service}}]}),
            ),
            self.object("v1", "ServiceAccount", self.pick(&NAMES), json!({})),
            self.object("v1", "ConfigMap", "web", json!({"data": self.pairs()})),
            self.object(RBAC, "Role", "web", rules.clone()),
            self.object(RBAC, "ClusterRole", "web", rules),
            self.object(RBAC, "RoleBinding", "web", binding(self.pick(&["Role", "ClusterRole"]))),
            self.object(RBAC, "ClusterRoleBinding", "web", binding("ClusterRole")),
        ];
        let others = others.into_iter().filter(|_| self.one_in(2)).map(|mut object| {
            if self.one_in(6) {
                object["metadata"]["namespace"] = "prod".into();
            }
            object
        });
        others.chain([self.deployment(false), self.service(false)]).collect()
    }

    fn generator(&self, behavior: &str) -> Value {
        let literals = self
            .some(&["A", "B", "C"], |key| format!("{key}={}", self.pick(&WORDS).repeat(self.pick(&[1, 1, 30]))).into());
        let options =
            self.thin(json!({"labels": self.pairs(), "immutable": true, "disableNameSuffixHash": self.one_in(2)}), &[]);
        json!({"name": "settings", "behavior": behavior, "literals": literals, "options": options})
    }

    fn target(&self) -> Value {
        let target = json!({"kind": self.pick(&["Deployment", "Deployment|StatefulSet|Widget"]), "name": self.pick(&["web", ".*db"]), "labelSelector": self.pick(&["app", "tier!=a"])});
        self.thin(target, &["kind"])
    }

    fn patch(&self) -> Value {
        let operation =
            |(op, path): (&str, &str)| json!({"op": op, "path": path, "from": "/kind", "value": self.pick(&WORDS)});
        let operations = [
            ("add", "/metadata/annotations/a~1b"),
            ("replace", "/spec/paused"),
            ("copy", "/spec/from"),
            ("replace", "/spec/template/spec/serviceAccountName"),
        ];
        match self.pick(&[0, 1, 2, 3]) {
            0 => json!({"patch": rk_yaml::to_yaml(&self.some(&operations, operation)), "target": self.target()}),
            1 => {
                json!({"patch": rk_yaml::to_yaml(&self.deployment(true)), "target": self.target(), "options": {"allowNameChange": self.one_in(5)}})
            }
            2 => json!({"patch": rk_yaml::to_yaml(&self.deployment(true))}),
            _ => json!({"patch": rk_yaml::to_yaml(&self.service(true))}),
        }
    }

    fn replacement(&self) -> Value {
        let paths = [
            "metadata.labels.app",
            "metadata.annotations.[example.com/zone]",
            "spec.template.metadata.labels.tier",
            "spec.template.spec.containers.*.image",
            "spec.template.spec.containers.[name=db].args.0",
            "spec.extra.0.value",
        ];
        let part = |create| {
            self.thin(
                json!({"delimiter": self.pick(&[":", "e"]), "index": self.pick(&[0, 0, -1, 1]), "create": create}),
                &["create"],
            )
        };
        let source =
            json!({"kind": "Service", "name": "web", "fieldPath": self.pick(&["metadata.name", "kind", "apiVersion"])});
        let (from, source) =
            if self.one_in(3) { ("sourceValue", self.pick(&WORDS).into()) } else { ("source", source) };
        json!({from: source, "targets": [{"select": self.target(), "reject": self.some(&["Widget"], |kind| json!({"kind": kind})), "fieldPaths": self.some(&paths, Value::from), "options": part(true)}]})
    }

    fn specs(&self) -> Value {
        let spec = |path: &str, create| {
            json!([self.thin(
                json!({"kind": self.pick(&["Widget", "Service"]), "version": "v1", "path": path, "create": create}),
                &["path", "create"]
            )])
        };
        let specs = json!({
            "namePrefix": spec("metadata/name", false),
            "commonLabels": spec(self.pick(&["metadata/labels", "spec/template/metadata/labels"]), true),
            "namespace": spec("spec/home", true),
            "nameReference": [{"kind": "ConfigMap", "fieldSpecs": spec("spec/template/spec/volumes/configMap/name", false)}],
        });
        self.thin(specs, &[])
    }

    fn layer(&self, resources: &[&str]) -> Value {
        let image = |name| {
            self.thin(json!({"name": name, "newName": self.pick(&NAMES), "newTag": "3", "digest": "sha256:def", "tagSuffix": "-x"}), &["name"])
        };
        let labels =
            json!({"pairs": self.pairs(), "includeSelectors": self.one_in(2), "includeTemplates": self.one_in(2)});
        let fields = json!({
            "resources": resources,
            "namespace": self.pick(&["default", "prod", "test"]),
            "namePrefix": self.pick(&["a-", "web-"]),
            "nameSuffix": self.pick(&["-db", "-z"]),
            "commonLabels": self.pairs(),
            "commonAnnotations": self.pairs(),
            "labels": [labels],
            "images": self.some(&["web", "db", "example.com:5000/db"], image),
            "replicas": [{"name": "web", "count": self.pick(&[0, 3])}],
            "patches": self.some(&[(); 2], |()| self.patch()),
            "patchesStrategicMerge": [rk_yaml::to_yaml(&self.deployment(true))],
            "patchesJson6902": [{"target": {"kind": "Service", "name": "web"}, "patch": "- {op: add, path: /spec/ports/-, value: {port: 53}}"}],
            "configurations": ["specs.yaml"],
            "replacements": [self.replacement()],
        });
        self.thin(self.thin(fields, &["resources", "patches"]), &["resources", "patches"])
    }
}
