use rk_merge::{MergeError, Patch, PatchFormat, ThreeWay, as_stored};
use rk_schemas::Schema;
use serde_json::{Value, json};

pub(crate) fn yaml(text: &str) -> Value {
    rk_yaml::read_value(text).unwrap()
}

pub(crate) fn schema_of(kind: &str) -> Schema {
    rk_schemas::builtins().find(|known| known.kind() == kind).map_or_else(Schema::unknown, |kind| kind.schema())
}

/// One object's history of applies and of other writers' changes.
pub(crate) struct Story {
    schema: Schema,
    previous: Option<Value>,
    live: Value,
    /// Where in the object the story's texts are.
    stage: &'static str,
}

impl Story {
    pub(crate) fn of(kind: &str) -> Self {
        Self { schema: schema_of(kind), previous: None, live: json!({}), stage: "@" }
    }

    /// A story about a Pod's only container.
    pub(crate) fn of_container() -> Self {
        Self { stage: "spec: {containers: [{name: main, @}]}", ..Self::of("Pod") }
    }

    fn object(&self, text: &str) -> Value {
        yaml(&self.stage.replace('@', text))
    }

    pub(crate) fn patch(&self, text: &str, overwrite: bool) -> Result<Patch, MergeError> {
        let desired = self.object(text);
        let merge = ThreeWay::new(&self.schema, &desired).overwrite(overwrite);
        self.previous.as_ref().map_or(merge, |previous| merge.previous(previous)).patch_for(&self.live)
    }

    fn store(mut self, patch: &Patch) -> Self {
        self.live = as_stored(&self.schema, &patch.apply_to(&self.schema, &self.live).unwrap());
        self
    }

    /// Also asserts that a second apply would have nothing to send.
    #[track_caller]
    pub(crate) fn apply(mut self, text: &str) -> Self {
        let patch = self.patch(text, true).unwrap();
        self.previous = Some(self.object(text));
        self.store(&patch).expect_nothing_to_send(text)
    }

    /// Another writer's strategic merge patch, or for a custom resource their JSON merge patch.
    pub(crate) fn others_patch(self, text: &str) -> Self {
        let format = if self.schema.takes_strategic_patch() { PatchFormat::Strategic } else { PatchFormat::Merge };
        let patch = Patch::new(format, self.object(text));
        self.store(&patch)
    }

    /// Another writer's change that leaves exactly this.
    pub(crate) fn others_set(self, text: &str) -> Self {
        Self { live: self.object(text), ..self }
    }

    #[track_caller]
    pub(crate) fn expect(self, text: &str) -> Self {
        assert_eq!(self.live, self.object(text));
        self
    }

    #[track_caller]
    pub(crate) fn expect_patch(self, text: &str, body: &str) -> Self {
        assert_eq!(self.patch(text, true).unwrap().body(), &yaml(body));
        self
    }

    #[track_caller]
    pub(crate) fn expect_nothing_to_send(self, text: &str) -> Self {
        self.expect_patch(text, "{}")
    }
}
