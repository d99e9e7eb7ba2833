//! Random histories of edits and foreign writes, through rk and through kubectl.

use std::env;

use fastrand::Rng;
use serde_json::Value;

use super::{free_form, widget_definition};
use crate::draw::draw;
use crate::support::api::{MERGE_PATCH, STRATEGIC_PATCH, items};
use crate::support::{Outcome, Sandbox, assert_same_text};

const ROUNDS: usize = 6;

/// `RK_HISTORIES` sets the number of objects, and `RK_HISTORIES_SEED` the seed.
#[test]
fn random_histories_end_as_with_kubectl() {
    let setting = |name, default: u64| env::var(name).map_or(default, |text| text.parse().expect("a whole number"));
    let mut rng = Rng::with_seed(setting("RK_HISTORIES_SEED", 0));
    let (ours, theirs) = (Sandbox::new(), Sandbox::new());
    ours.define(&widget_definition(ours.namespace(), &free_form()));
    let text = include_str!("menus.yaml").replace("example.org/v1", &format!("{}.example.org/v1", ours.namespace()));
    let menus = rk_yaml::read_value(&text).unwrap();
    let mut subjects: Vec<_> =
        (0..setting("RK_HISTORIES", 22) as usize).map(|number| Subject::new(&menus, number, &ours)).collect();

    let mut outcomes = String::new();
    for round in 0..ROUNDS {
        for subject in &mut subjects {
            subject.live_on(&mut rng, round, [&ours, &theirs]);
        }
        let input: String = subjects.iter().map(|subject| format!("{}\n", subject.manifest)).collect();
        let before: Vec<_> = subjects.iter().map(|subject| subject.live(&ours)).collect();
        let predicted = ours.rk("apply -f - --dry-run=client -o json").stdin(&input).succeeds().json();
        let reference = theirs.kubectl("apply -f -").stdin(&input).run();
        let applied = ours.rk("apply -f -").stdin(&input).run();

        for ((subject, before), predicted) in subjects.iter().zip(before).zip(items(&predicted["items"])) {
            let what =
                format!("round {round} of {}\nfrom {before}\n{applied}\n{reference}\nthe object", subject.manifest);
            let after = subject.live(&ours);
            assert_same_text(&what, &comparable(subject.live(&theirs), &theirs), &comparable(after.clone(), &ours));
            let Some(word) = subject.outcome_in(&applied) else {
                assert_eq!(subject.outcome_in(&reference), None, "{what} failed with rk only");
                continue;
            };
            let is_same = before["metadata"]["resourceVersion"] == after["metadata"]["resourceVersion"];
            assert_eq!(word == "unchanged", is_same, "{what} was called {word}");
            assert_eq!(
                merged_lists(predicted),
                merged_lists(&after),
                "{what} has its lists in another order than predicted"
            );
            outcomes += word;
        }
    }
    assert!(
        ["created", "configured", "unchanged"].iter().all(|word| outcomes.contains(word)),
        "the histories are too tame"
    );
}

struct Subject {
    menu: Value,
    manifest: Value,
    name: String,
    /// The object's path, with `@` for the namespace.
    path: String,
}

impl Subject {
    fn new(menus: &Value, number: usize, sandbox: &Sandbox) -> Self {
        let mut menu = menus["kinds"][number % items(&menus["kinds"]).len()].clone();
        let name = format!("o{number}");
        menu["metadata"] = menus["metadata"].clone();
        menu["metadata"]["name"] = name.as_str().into();
        let group = menu["apiVersion"].as_str().unwrap().split_once('/').map_or("", |(group, _)| group);
        let collection = sandbox.collection(&format!("{}.{group}", menu["kind"].as_str().unwrap()));
        let path = format!(
            "{}/{name}",
            collection.replace(&format!("/namespaces/{}/", sandbox.namespace()), "/namespaces/@/")
        );
        Self { menu, manifest: Value::Null, name, path }
    }

    /// Perhaps the manifest is edited, and perhaps someone else writes, on both sides alike.
    fn live_on(&mut self, rng: &mut Rng, round: usize, sides: [&Sandbox; 2]) {
        if round == 0 || rng.f32() < 0.6 {
            self.manifest = draw(&self.menu, 0.7, rng);
            // kubectl misses a new order of finalizers if it is the alphabetical one.
            let finalizers = self.manifest.pointer_mut("/metadata/finalizers").and_then(Value::as_array_mut);
            finalizers
                .filter(|names| names.is_sorted_by_key(Value::as_str))
                .into_iter()
                .for_each(|names| names.reverse());
        }
        if round > 0 && rng.bool() {
            let write = draw(&self.menu, 0.4, rng);
            let format = if self.menu["kind"] == "Widget" || rng.f32() < 0.25 { MERGE_PATCH } else { STRATEGIC_PATCH };
            let [a, b] = sides.map(|side| {
                side.api().patch(&format!("{}?fieldManager=other", self.path_in(side)), format, &write).unwrap().status
            });
            assert_eq!(a, b);
        }
    }

    fn path_in(&self, sandbox: &Sandbox) -> String {
        self.path.replace('@', sandbox.namespace())
    }

    fn live(&self, sandbox: &Sandbox) -> Value {
        sandbox.api().get(&self.path_in(sandbox)).unwrap_or_default()
    }

    fn outcome_in<'o>(&self, outcome: &'o Outcome) -> Option<&'o str> {
        outcome.stdout.lines().find_map(|line| Some(line.split_once(&format!("/{} ", self.name))?.1))
    }
}

/// The object with its managed fields, less what the server makes up.
fn comparable(mut object: Value, sandbox: &Sandbox) -> String {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.retain(|key, _| !["uid", "resourceVersion", "creationTimestamp"].contains(&key.as_str()));
    }
    // The server counts a generation for kubectl's idle write of an empty selector, which rk does not send.
    if object["kind"] == "NetworkPolicy" {
        object["metadata"]["generation"] = Value::Null;
    }
    if let Some(entries) = object["metadata"]["managedFields"].as_array_mut() {
        entries.iter_mut().for_each(|entry| entry["time"] = Value::Null);
        entries.sort_by_key(|entry| entry["manager"].to_string());
    }
    format!("{object:#}")
        .replace(&format!("\"{}\\\"", sandbox.namespace()), "NS")
        .replace(&format!("\"{}\"", sandbox.namespace()), "NS")
}

/// The keys of the lists that merge, in their order.
fn merged_lists(object: &Value) -> Vec<Vec<&Value>> {
    let pod = &object["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    let lists = [
        (&object["metadata"]["finalizers"], ""),
        (&object["secrets"], "name"),
        (&object["spec"]["ports"], "port"),
        (&pod["volumes"], "name"),
        (&pod["initContainers"], "name"),
        (&pod["imagePullSecrets"], "name"),
        (&container["env"], "name"),
        (&container["ports"], "containerPort"),
    ];
    lists.map(|(list, key)| items(list).iter().map(|item| item.get(key).unwrap_or(item)).collect()).into()
}
