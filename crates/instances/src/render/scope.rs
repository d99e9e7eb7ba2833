//! What a component's variables and files can refer to: the cluster, and its other components.

use std::cell::Cell;

use rk_template::{Engine, Numbers};
use serde_json::Value;

use super::catalog::Catalog;
use super::component::Component;
use super::object::Object;
use super::ordinals::Group;

/// The suffix of Services' DNS names.
pub(crate) const CLUSTER_DOMAIN: &str = "cluster.local";
/// For a rendering that has no server to keep a UID on.
const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

/// A component, with what it is known by to the others.
pub(crate) struct Member<'d> {
    pub(crate) component: Component<'d>,
    pub(crate) groups: Vec<Group<'d>>,
    pub(crate) services: Vec<Object>,
}

pub(crate) struct Scope<'s, 'd> {
    pub(crate) catalog: &'s Catalog<'d>,
    pub(crate) members: &'s [Member<'d>],
    pub(crate) engine: &'s Engine,
    pub(crate) namespace: Asked<'s>,
    pub(crate) uid: Asked<'s>,
}

/// A fact that may not be known, which matters only if something asks for it.
pub(crate) struct Asked<'s> {
    known: Option<&'s str>,
    stand_in: &'static str,
    pub(crate) was_asked: Cell<bool>,
}

impl<'s> Asked<'s> {
    pub(crate) fn namespace(known: Option<&'s str>) -> Self {
        Self { known, stand_in: "default", was_asked: Cell::new(false) }
    }

    pub(crate) fn uid(known: Option<&'s str>) -> Self {
        Self { known, stand_in: NO_UID, was_asked: Cell::new(false) }
    }

    pub(crate) fn get(&self) -> &'s str {
        self.was_asked.set(true);
        self.peek()
    }

    /// For a use that leaves no trace in the objects.
    pub(crate) fn peek(&self) -> &'s str {
        self.known.unwrap_or(self.stand_in)
    }
}

impl Scope<'_, '_> {
    /// Renders a Go template, in which a missing key is an error.
    pub(crate) fn fill(&self, template: &str, data: &Value) -> Result<String, String> {
        if !template.contains("{{") {
            return Ok(template.into());
        }
        let data = rk_template::Value::from_json(data, Numbers::Float64);
        let filled = self.engine.renderer().render_text(&template.into(), &data);
        filled.map(|text| text.to_string()).map_err(|error| match error.location() {
            Some(location) => format!("in its line {}, {}", location.line(), error.message()),
            None => error.message().into(),
        })
    }
}
