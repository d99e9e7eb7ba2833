//! The rules that a caller adds to the gate's.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Reason;
use crate::ObjectId;

/// An object that is to be deleted.
#[non_exhaustive]
pub struct Candidate<'a> {
    /// Which one it is.
    pub id: &'a ObjectId,
    /// Its live state; `None` if the user may not read it.
    pub live: Option<&'a Value>,
    /// What its owner last wrote, or no more than its name.
    pub manifest: &'a Value,
}

type Rule = Arc<dyn Fn(&Candidate<'_>) -> Option<Reason> + Send + Sync>;

/// Functions cannot be stored, so a stored plan says only whether there were any. Their verdicts are in its steps.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "bool", into = "bool")]
pub(super) struct OwnRules(Vec<Rule>);

impl OwnRules {
    pub(super) fn add(&mut self, rule: impl Fn(&Candidate<'_>) -> Option<Reason> + Send + Sync + 'static) {
        self.0.push(Arc::new(rule));
    }

    pub(super) fn objection_to(&self, candidate: &Candidate<'_>) -> Option<Reason> {
        self.0.iter().find_map(|rule| rule(candidate))
    }
}

impl From<OwnRules> for bool {
    fn from(rules: OwnRules) -> Self {
        !rules.0.is_empty()
    }
}

impl From<bool> for OwnRules {
    fn from(had_any: bool) -> Self {
        let mut rules = Self::default();
        if had_any {
            // An object is judged again only if it has changed, and the lost rules might keep it now.
            rules.add(|_| Some(Reason::Unknown("it has changed since the plan was made".into())));
        }
        rules
    }
}

impl fmt::Debug for OwnRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OwnRules").field(&self.0.len()).finish()
    }
}
