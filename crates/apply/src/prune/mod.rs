//! Which live objects a prune is about, as the caller says it and as the cluster has it.

mod apply_set;
mod members;
mod scope;

use std::sync::Arc;

use rk_client::discovery::Resource;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::apply_set::{Extent, PARENT_TYPE_LABEL, Parent, Recorded, kind_name};
pub(crate) use self::members::{Applied, is_a_strangers, is_derived};
pub use self::scope::Prune;
pub(crate) use self::scope::Scope;
use crate::owner::PART_OF_LABEL;
use crate::{ObjectId, Selector, json, last_applied};

/// A [`Scope`] whose parent has been read and whose kinds have been found.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Set {
    /// An ApplySet.
    WithParent(Box<Parent>),
    Labelled {
        selector: Selector,
        resources: Vec<Arc<Resource>>,
        /// Cluster-scoped objects stay.
        is_confined: bool,
    },
    Listed(Vec<ObjectId>),
}

/// The test of whether a live object is in a set.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Membership {
    ApplySet(Arc<str>),
    Labelled(Selector),
    /// The caller has named the object.
    Listed,
}

impl Set {
    pub(crate) fn parent(&self) -> Option<&Parent> {
        match self {
            Self::WithParent(parent) => Some(parent),
            _ => None,
        }
    }

    pub(crate) fn is_confined(&self) -> bool {
        matches!(self, Self::Labelled { is_confined: true, .. })
    }

    pub(crate) fn membership(&self) -> Membership {
        match self {
            Self::WithParent(parent) => Membership::ApplySet(Arc::clone(&parent.set_id)),
            Self::Labelled { selector, .. } => Membership::Labelled(selector.clone()),
            Self::Listed(_) => Membership::Listed,
        }
    }
}

impl Membership {
    /// A label selector that every member matches.
    pub(crate) fn selector(&self) -> String {
        match self {
            Self::ApplySet(id) => format!("{PART_OF_LABEL}={id}"),
            Self::Labelled(selector) => selector.to_string(),
            Self::Listed => String::new(),
        }
    }

    pub(crate) fn covers(&self, object: &Value) -> bool {
        match self {
            Self::ApplySet(id) => json::text(object, &["metadata", "labels", PART_OF_LABEL]) == &**id,
            Self::Labelled(selector) => {
                selector.matches(object["metadata"].get("labels")) && last_applied::was_applied(object)
            }
            Self::Listed => true,
        }
    }
}
