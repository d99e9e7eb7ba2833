//! The form in which a plan is serialised.

use rk_schemas::Schema;
use serde::{Deserialize, Serialize};

use super::{Contents, Plan, State};
use crate::Interrupt;

/// A step is what this version decided, and another might carry it out differently.
const VERSION: &str = concat!("rk-apply ", env!("CARGO_PKG_VERSION"));

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    /// It comes first, also among sorted keys, so that it is checked before anything else is decoded.
    format: Format,
    plan: Contents,
    /// Each once, since thousands of steps may share a large one.
    schemas: Vec<Schema>,
    /// For each step that has a schema, its position in `schemas`.
    uses: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Format;

impl From<Format> for String {
    fn from(Format: Format) -> Self {
        VERSION.into()
    }
}

impl TryFrom<String> for Format {
    type Error = String;

    fn try_from(version: String) -> Result<Self, String> {
        if version == VERSION {
            Ok(Self)
        } else {
            Err(format!("the plan was made by {version:?}, and this is {VERSION}: make it again"))
        }
    }
}

fn schemas_in(plan: &mut Contents) -> impl Iterator<Item = &mut Schema> {
    plan.steps.iter_mut().filter_map(|step| match &mut step.0 {
        State::Decided(decision) => decision.action.schema_mut(),
        State::Open { .. } => None,
    })
}

impl From<Plan> for Stored {
    fn from(Plan { contents: mut plan, .. }: Plan) -> Self {
        let (mut schemas, mut uses) = (Vec::<Schema>::new(), Vec::new());
        for schema in schemas_in(&mut plan) {
            let position = schemas.iter().position(|known| known.is_clone_of(schema)).unwrap_or(schemas.len());
            if position == schemas.len() {
                schemas.push(schema.clone());
            }
            uses.push(position);
        }
        Self { format: Format, plan, schemas, uses }
    }
}

impl TryFrom<Stored> for Plan {
    type Error = String;

    fn try_from(Stored { format: Format, mut plan, schemas, uses }: Stored) -> Result<Self, String> {
        let mut uses = uses.into_iter();
        for schema in schemas_in(&mut plan) {
            *schema = uses.next().and_then(|position| schemas.get(position)).ok_or("the plan lacks a schema")?.clone();
        }
        Ok(Self { contents: plan, interrupt: Interrupt::new() })
    }
}
