//! What holds for any component.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use rk_instances::{Action, Live};

use super::*;

const SHARED: [&str; 8] = [
    "labels: {tier: a, apps.kubeblocks.io/instance-template: a}",
    "annotations: {note: a}",
    "env: [{name: A, value: a}, {name: KB_POD_NAME, value: a}]",
    "resources: {limits: {cpu: 2}}",
    "volumes: [{name: v, emptyDir: {}}]",
    "volumeClaimTemplates: [{name: data}]",
    "schedulingPolicy: {nodeSelector: {zone: a}, tolerations: [{key: a}], schedulerName: a}",
    "schedulingPolicy: {affinity: {podAffinity: {}}, nodeName: a}",
];

fn settings(more: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let menu = [&SHARED, more].concat();
    (subsequence(menu.clone(), 0..=menu.len()), select(&[": a", ": b"])).prop_map(|(fields, value)| {
        let mut settings = json!({});
        fields.iter().for_each(|field| add(&mut settings, &field.replace(": a", value)));
        settings
    })
}

fn template_settings() -> impl Strategy<Value = Value> {
    settings(&["image: a", "volumeMounts: [{name: v, mountPath: /v}]"])
}

#[derive(Clone, Debug)]
struct Component {
    settings: Value,
    defaults: u64,
    /// Their names look like ordinals and like each other.
    templates: BTreeMap<String, (Option<u64>, Value)>,
}

fn component() -> impl Strategy<Value = Component> {
    let templates =
        prop::collection::btree_map("[a01](-[a01]){0,2}", (prop::option::of(0..4u64), template_settings()), 1..5);
    (settings(&[]), 0..4u64, templates).prop_map(|(settings, defaults, templates)| Component {
        settings,
        defaults,
        templates,
    })
}

impl Component {
    fn replicas(&self) -> u64 {
        self.defaults + self.templates.values().map(|(replicas, _)| replicas.unwrap_or(1)).sum::<u64>()
    }

    fn documents(&self) -> Documents {
        let template = |(name, (replicas, settings)): (&String, &(Option<u64>, Value))| {
            let mut template = settings.clone();
            (template["name"], template["replicas"]) = (json!(name), json!(replicas));
            template
        };
        let mut documents = Documents::with_component(&format!("replicas: {}", self.replicas()));
        let component = &mut documents.cluster["spec"]["componentSpecs"][0];
        component.as_object_mut().unwrap().extend(self.settings.as_object().unwrap().clone());
        component["instances"] = self.templates.iter().map(template).collect();
        documents
    }

    fn sets(&self) -> Vec<Value> {
        self.documents().all("StatefulSet")
    }
}

fn pointers(value: &Value, pointer: String) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, inner)| (key.replace('/', "~1"), inner));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (index.to_string(), inner));
    let below: Vec<_> =
        fields.chain(items).flat_map(|(step, inner)| pointers(inner, format!("{pointer}/{step}"))).collect();
    below.into_iter().chain([pointer]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases / 2))]

    #[test]
    fn counts_add_up_and_names_are_unique(component in component()) {
        let instances = Live::new(component.sets()).instances();
        let names: BTreeSet<_> = instances.iter().map(|instance| instance.name()).collect();
        prop_assert_eq!((instances.len() as u64, names.len() as u64), (component.replicas(), component.replicas()));
        for (name, (replicas, _)) in &component.templates {
            let own: Vec<_> = instances.iter().filter(|it| it.template() == Some(name)).map(|it| it.name()).collect();
            let expected: Vec<_> = (0..replicas.unwrap_or(1)).map(|it| format!("shop-db-{name}-{it}")).collect();
            prop_assert_eq!(own, expected);
        }
    }

    #[test]
    fn a_selector_covers_its_own_pods_only(component in component()) {
        let sets = component.sets();
        for (one, other) in sets.iter().flat_map(|one| sets.iter().map(move |other| (one, other))) {
            let labels = &other["spec"]["template"]["metadata"]["labels"];
            let selector = one["spec"]["selector"]["matchLabels"].as_object().unwrap();
            prop_assert_eq!(selector.iter().all(|(key, value)| labels[key] == *value), one == other);
        }
    }

    #[test]
    fn an_empty_template_changes_nothing(mut component in component()) {
        component.defaults += 1;
        component.templates.insert("empty".into(), (Some(component.defaults), json!({})));
        let documents = component.documents();
        let label = r#"instance-template":"empty""#;
        let unnamed = documents.set("shop-db-empty").to_string().replace(label, &label.replace("empty", ""));
        prop_assert_eq!(unnamed, documents.set("shop-db").to_string());
    }

    #[test]
    fn changing_one_template_leaves_the_others_alone(before in component(), which: Index, new in template_settings()) {
        let mut after = before.clone();
        let (name, (_, settings)) = after.templates.iter_mut().nth(which.index(before.templates.len())).unwrap();
        *settings = new;
        let changed = format!("shop-db-{name}");
        let others = |sets: Vec<Value>| sets.into_iter().filter(|it| it["metadata"]["name"] != changed).collect::<Vec<_>>();
        prop_assert_eq!(others(before.sets()), others(after.sets()));
        for change in Live::new(before.sets()).preview("shop", &after.sets(), &[]).unwrap().changes() {
            let is_its = change.name().rsplit_once('-').unwrap().0 == changed;
            prop_assert!(change.action() == Action::Keep || (is_its && change.action() == Action::Recreate));
        }
    }

    #[test]
    fn a_value_of_any_type_anywhere_is_rendered_or_refused_at_a_field(
        component in component(),
        place: Index,
        value in select(&["null", "[]", "{}", "[null]", "[[]]", "''", "-1", "1.5", "true", "x", "{name: 1}", "[{}]"]),
    ) {
        let Documents { definition, cluster } = component.documents().defined("services: [{name: a, spec: {ports: []}}]");
        let mut both = json!([definition, cluster]);
        let all = pointers(&both, String::new());
        *both.pointer_mut(place.get(&all[..all.len() - 1]).as_str()).unwrap() = yaml(value);
        if let Err(error) = rk_instances::render(both.as_array().unwrap(), None) {
            prop_assert!(error.problems().iter().all(|problem| problem.origin().is_some()));
        }
    }
}
