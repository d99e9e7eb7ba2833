//! Over random changes, the Pods are as the documents say, and each preview is what then happens to them.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::draw::draw;

const HASTY_APPLY: &str = "apply --timeout=300ms";
const STEPS_IN_A_SEQUENCE: u64 = 10;
/// `0` makes a StatefulSet with the name of a default Pod.
const TEMPLATES: [&str; 3] = ["big", "big-1", "0"];

/// `RK_INSTANCES_STEPS` sets the number of changes, and `RK_INSTANCES_SEED` the seed of the first sequence.
#[test]
fn the_preview_is_what_happens() {
    let setting = |name, default: u64| std::env::var(name).map_or(default, |it| it.parse().expect("a whole number"));
    let (steps, first_seed) = (setting("RK_INSTANCES_STEPS", 20), setting("RK_INSTANCES_SEED", 0));
    let mut counts = BTreeMap::new();
    for seed in (first_seed..).take(steps.div_ceil(STEPS_IN_A_SEQUENCE) as usize) {
        let mut sequence = Sequence::new(seed);
        for step in 0..STEPS_IN_A_SEQUENCE {
            sequence
                .step(&format!("seed {seed}, step {step}"))
                .into_iter()
                .for_each(|it| *counts.entry(it).or_insert(0) += 1);
        }
    }
    println!("{counts:?}");
    assert!(["keep", "create", "recreate", "delete"].iter().all(|action| counts.contains_key(action)), "{counts:?}");
}

struct Sequence {
    site: Site,
    rng: Rng,
    menus: Value,
    definition: Value,
    /// The component's settings, apart from its replicas and templates.
    component: Value,
    defaults: u64,
    templates: ByName,
}

impl Sequence {
    fn new(seed: u64) -> Self {
        let mut definition = definition();
        definition["spec"]["podManagementPolicy"] = ["OrderedReady", "Parallel"][seed as usize % 2].into();
        Self {
            site: Site::new(),
            rng: Rng::with_seed(seed),
            menus: yaml(include_str!("menus.yaml")),
            definition,
            component: cluster("replicas: 0")["spec"]["componentSpecs"][0].take(),
            defaults: 2,
            templates: [("big".into(), json!({"name": "big", "replicas": 2}))].into(),
        }
    }

    fn change(&mut self) {
        let rng = &mut self.rng;
        let name = rng.choice(TEMPLATES).unwrap();
        let (menu, settings) = match rng.u8(..10) {
            0 => return drop(self.templates.remove(name)),
            1 | 2 => return self.defaults = rng.u64(..4),
            3 => ("definition", &mut self.definition["spec"]["runtime"]["containers"][0]),
            4..=6 => ("component", &mut self.component),
            _ => ("template", self.templates.entry(name.into()).or_insert(json!({"name": name}))),
        };
        let key = rng.choice(self.menus[menu].as_object().unwrap().keys()).unwrap().trim_end_matches('?');
        settings[key] = draw(&self.menus[menu], 0.8, rng)[key].take();
    }

    /// Each instance that the documents ask for, with its template.
    fn instances(&self) -> BTreeMap<String, &Value> {
        let defaults = (0..self.defaults).map(|ordinal| (format!("shop-db-{ordinal}"), &Value::Null));
        let others = self.templates.iter().flat_map(|(name, template)| {
            (0..template["replicas"].as_u64().unwrap_or(1)).map(move |it| (format!("shop-db-{name}-{it}"), template))
        });
        defaults.chain(others).collect()
    }

    fn rk(&self, command: &str) -> Run<'_> {
        let mut cluster = cluster("replicas: 0");
        let component = &mut cluster["spec"]["componentSpecs"][0];
        component.clone_from(&self.component);
        component["replicas"] = self.instances().len().into();
        component["instances"] = self.templates.values().cloned().collect();
        self.site.rk(command, &[&self.definition, &cluster])
    }

    /// Makes and checks one change, and tells what it saw.
    fn step(&mut self, title: &str) -> Vec<&'static str> {
        let mut seen = vec!["step"];
        if self.rng.u8(..3) == 0 {
            let earlier = (self.definition.clone(), self.component.clone(), self.templates.clone());
            (0..3).for_each(|_| self.change());
            // Without a kubelet, a rollout of several steps times out after its first.
            self.rk(HASTY_APPLY).run();
            self.site.settle(false);
            seen.extend((!self.site.all("pods").values().all(is_ready)).then_some("step in a rollout"));
            if self.rng.bool() {
                (self.definition, self.component, self.templates) = earlier;
            }
        }
        (0..self.rng.u8(1..3)).for_each(|_| self.change());

        let (before, claims) = (self.site.uids("pods"), self.site.uids("persistentvolumeclaims"));
        let preview = self.rk("diff -o json").run();
        let applied = self.rk(HASTY_APPLY).run();
        if applied.status != Some(0) {
            self.site.with_kubelet(|| drop(self.rk("apply").succeeds()));
        }
        let is_unchanged = applied.status == Some(0) && applied.stdout.lines().all(|line| line.ends_with(" unchanged"));
        assert!(
            preview.status == Some(0) || (preview.status == Some(1) && !is_unchanged),
            "{title}: {preview}\n{applied}"
        );
        self.site.settle(true);

        let after = self.site.uids("pods");
        let action = |name: &str| match (before.get(name), after.get(name)) {
            (None, Some(_)) => "create",
            (_, None) => "delete",
            (old, new) if old == new => "keep",
            _ => "recreate",
        };
        let foreseen = preview.json();
        let mut names = BTreeSet::new();
        for change in items(&foreseen) {
            let name = change["name"].as_str().unwrap();
            assert_eq!(change["action"], action(name), "{title}: {name} in {preview}\n{}", self.history());
            assert!(names.insert(name), "{title}: {preview}");
            seen.push(action(name));
        }
        assert!(before.keys().chain(after.keys()).all(|name| names.contains(name.as_str())), "{title}: {preview}");
        let remaining = self.site.uids("persistentvolumeclaims");
        assert!(claims.iter().all(|(name, uid)| remaining.get(name) == Some(uid)), "{title}: a claim is gone");
        self.check_pods(title);
        seen
    }

    /// What the controller did, for a failure's message.
    fn history(&self) -> String {
        let columns = "custom-columns=:lastTimestamp,:count,:message";
        self.site.0.kubectl(format!("get events --sort-by=.metadata.resourceVersion -o {columns}")).succeeds().stdout
    }

    fn check_pods(&self, title: &str) {
        let (pods, instances) = (self.site.all("pods"), self.instances());
        assert_eq!(pods.keys().collect::<Vec<_>>(), instances.keys().collect::<Vec<_>>(), "{title}");
        if self.component["instanceUpdateStrategy"].as_object().is_some_and(|it| !it.is_empty()) {
            return;
        }
        for (name, template) in instances {
            let layers = [template, &self.component, &self.definition["spec"]["runtime"]["containers"][0]];
            let stated =
                |pointer: &str| layers.iter().find_map(|it| it.pointer(pointer).filter(|it| !it.is_null())).cloned();
            let variable =
                |env: &Value, name| items(env).iter().find(|it| it["name"] == name).map(|it| it["value"].clone());
            let variables = ["LEVEL", "REGION"].map(|name| layers.iter().find_map(|it| variable(&it["env"], name)));
            let cpu = stated("/resources/limits/cpu").map(|cpu| if cpu == "2" { "2" } else { "1" });
            let scheduler = stated("/schedulingPolicy/schedulerName").unwrap_or("default-scheduler".into());
            let zone = stated("/schedulingPolicy/nodeSelector");
            let expected = json!([stated("/image"), stated("/labels/tier"), zone, scheduler, cpu, variables]);

            let (pod, container) = (&pods[&name], &pods[&name]["spec"]["containers"][0]);
            let actual = json!([
                container["image"],
                pod["metadata"]["labels"]["tier"],
                pod["spec"]["nodeSelector"],
                pod["spec"]["schedulerName"],
                container["resources"]["limits"]["cpu"],
                (["LEVEL", "REGION"].map(|name| variable(&container["env"], name))),
            ]);
            assert_eq!(actual, expected, "{title}: {name}");
        }
    }
}
