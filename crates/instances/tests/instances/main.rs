//! The rules, without a cluster.

mod add_ons;
mod preview;
mod problems;
mod properties;
mod rules;

use rk_instances::{Error, Rendered};
use serde_json::{Value, json};

fn yaml(text: &str) -> Value {
    rk_yaml::read_value(text).unwrap()
}

/// The definition `db` and the cluster `shop`, whose component is `db` too.
#[derive(Clone, Debug)]
struct Documents {
    definition: Value,
    cluster: Value,
}

impl Documents {
    fn with_component(settings: &str) -> Self {
        let runtime = yaml("{containers: [{name: db, image: 'db:1'}, {name: side, image: 'side:1'}]}");
        let document = |kind, name, spec| json!({"apiVersion": "apps.kubeblocks.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let component = yaml(&format!("{{name: db, componentDef: db, {settings}}}"));
        Self {
            definition: document("ComponentDefinition", "db", json!({"runtime": runtime})),
            cluster: document("Cluster", "shop", json!({"componentSpecs": [component]})),
        }
    }

    /// Adds fields to the definition's `spec`.
    fn defined(mut self, fields: &str) -> Self {
        add(&mut self.definition["spec"], fields);
        self
    }

    /// Adds fields to the Cluster's `spec`.
    fn clustered(mut self, fields: &str) -> Self {
        add(&mut self.cluster["spec"], fields);
        self
    }

    fn render(&self) -> Result<Rendered, Error> {
        rk_instances::render([&self.definition, &self.cluster], None)
    }

    fn all(&self, kind: &str) -> Vec<Value> {
        let rendered = self.render().unwrap();
        rendered.clusters()[0].objects().iter().filter(|it| it.kind() == kind).map(|it| it.value().clone()).collect()
    }

    fn set(&self, name: &str) -> Value {
        self.all("StatefulSet").into_iter().find(|set| set["metadata"]["name"] == name).expect(name)["spec"].take()
    }

    fn pod(&self, name: &str) -> Value {
        self.set(name)["template"]["spec"].take()
    }

    fn warnings(&self) -> Vec<String> {
        self.render().unwrap().warnings().iter().map(ToString::to_string).collect()
    }
}

fn add(object: &mut Value, fields: &str) {
    object.as_object_mut().unwrap().append(yaml(&format!("{{{fields}}}")).as_object_mut().unwrap());
}

/// One field of each item.
fn each(list: &[Value], pointer: &str) -> Value {
    list.iter().map(|item| item.pointer(pointer).cloned()).collect()
}
