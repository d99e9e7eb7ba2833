//! A small language for who applied what, and what came of it.

use rk_merge::{Handover, ManagedFields, ServerSide, Verdict};
use rk_schemas::Schema;
use serde_json::{Value, json};

pub(crate) fn yaml(text: &str) -> Value {
    rk_yaml::read_value(text).unwrap()
}

pub(crate) struct Story {
    pub(crate) schema: Schema,
    pub(crate) live: Value,
    header: Value,
}

impl Story {
    pub(crate) fn of(kind: &str) -> Self {
        let kind = rk_schemas::builtins().find(|known| known.kind() == kind).unwrap();
        let header = json!({"apiVersion": kind.api_version(), "kind": kind.kind()});
        Self { schema: kind.schema(), live: json!({}), header }
    }

    pub(crate) fn of_custom(schema: Schema) -> Self {
        Self { schema, live: json!({}), header: json!({"apiVersion": "example.org/v1", "kind": "Widget"}) }
    }

    pub(crate) fn manifest(&self, body: &str) -> Value {
        let mut manifest = self.header.clone();
        manifest.as_object_mut().unwrap().append(yaml(body).as_object_mut().unwrap());
        manifest["metadata"]["name"] = "shop".into();
        manifest
    }

    /// Starts from an object that nobody is recorded to own.
    pub(crate) fn given(mut self, body: &str) -> Self {
        self.live = self.manifest(body);
        self
    }

    /// Records fields as written by an update.
    pub(crate) fn updated_by(mut self, manager: &str, api_version: &str, fields: &str) -> Self {
        let mut entries = self.live["metadata"]["managedFields"].as_array().cloned().unwrap_or_default();
        entries.push(json!({
            "manager": manager,
            "operation": "Update",
            "apiVersion": api_version,
            "time": "2025-01-02T03:04:05Z",
            "fieldsType": "FieldsV1",
            "fieldsV1": yaml(fields),
        }));
        self.live["metadata"]["managedFields"] = entries.into();
        self
    }

    #[track_caller]
    pub(crate) fn apply(mut self, manager: &str, body: &str) -> Self {
        self.live = ServerSide::new(&self.schema, &self.manifest(body), manager).merge(&self.live).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn force(mut self, manager: &str, body: &str) -> Self {
        self.live = ServerSide::new(&self.schema, &self.manifest(body), manager).force(true).merge(&self.live).unwrap();
        self
    }

    pub(crate) fn hand_over(mut self, manager: &str, edit: impl FnOnce(&mut Handover<'_>)) -> Self {
        let mut handover = Handover::new(&self.schema, &self.live, manager).unwrap();
        edit(&mut handover);
        self.live["metadata"]["managedFields"] = handover.managed_fields().expect("a change of owners");
        self
    }

    pub(crate) fn verdict(&self, manager: &str, body: &str) -> Verdict {
        ServerSide::new(&self.schema, &self.manifest(body), manager).check(&self.live)
    }

    pub(crate) fn is_no_op(&self, manager: &str, body: &str) -> bool {
        ServerSide::new(&self.schema, &self.manifest(body), manager).changes_nothing(&self.live)
    }

    #[track_caller]
    pub(crate) fn expect(self, body: &str) -> Self {
        let mut object = self.live.clone();
        object["metadata"].as_object_mut().unwrap().remove("managedFields");
        assert_eq!(object, self.manifest(body));
        self
    }

    #[track_caller]
    pub(crate) fn expect_owners<const N: usize>(self, path: &str, expected: [&str; N]) -> Self {
        let managed = ManagedFields::of(&self.live).unwrap();
        let owners = managed.entries().iter().filter(|entry| entry.fields().iter().any(|own| own.to_string() == path));
        assert_eq!(owners.map(|entry| entry.manager()).collect::<Vec<_>>(), expected);
        self
    }

    /// Each conflict is written `OWNER PATH`.
    #[track_caller]
    pub(crate) fn expect_conflicts<const N: usize>(self, manager: &str, body: &str, expected: [&str; N]) -> Self {
        let found = match self.verdict(manager, body) {
            Verdict::Clear => Vec::new(),
            Verdict::Conflicts(found) => found.iter().map(|one| format!("{} {}", one.manager(), one.path())).collect(),
            Verdict::Unknown(reason) => panic!("{reason}"),
        };
        assert_eq!(found, expected);
        self
    }
}
