//! How each of a chart's CRDs stands to the cluster's, and what is said about that.

use std::collections::HashMap;

use rk_apply::{Cluster, Manifest, Manifests};
use rk_core::{Diagnostic, Remedy, hint};

use super::compare;
use super::memo::{self, State};
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::CRD;
use crate::options::ApplyMethod;
use crate::task::blocking;

pub(super) enum Standing {
    Missing,
    /// Only a CRD has a state. Charts keep other objects in `crds/` too.
    Same(Option<State>),
    /// With what an update would drop.
    Different(Vec<String>),
}

/// How recent the live objects must be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freshness {
    Current,
    /// The server may answer from its cache, which is good enough for a warning.
    Cached,
}

impl Standing {
    pub(super) fn state(&self) -> Option<State> {
        if let Self::Same(state) = self { *state } else { None }
    }

    /// For an object that is left as it is.
    pub(super) fn warning(&self, object: &Manifest) -> Option<Diagnostic> {
        let state = match self {
            Self::Same(_) => return None,
            Self::Missing => "is not in the cluster, and is left out",
            Self::Different(_) => "differs from the cluster's, which is left as it is",
        };
        let hint = match self {
            Self::Different(losses) if !losses.is_empty() => {
                hint!["the cluster's may be newer, so ", Remedy::UpgradeCrds, " would refuse: ", &losses[0]]
            }
            _ => hint!["pass ", Remedy::UpgradeCrds, " to write it"],
        };
        Some(Diagnostic::new(format!("the chart's CRD {} {state}", object.name().unwrap_or_default())).with_hint(hint))
    }
}

pub(super) fn identity(object: &Manifest) -> [String; 3] {
    [object.kind(), object.namespace().unwrap_or_default(), object.name().unwrap_or_default()].map(Into::into)
}

/// One object of each name. Helm writes them in turn: a later apply replaces the earlier one, and a later create fails.
pub(super) fn distinct(objects: Manifests, method: ApplyMethod) -> Manifests {
    let (mut kept, mut positions) = (Vec::new(), HashMap::new());
    for object in objects {
        let position = *positions.entry(identity(&object)).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(earlier) if method == ApplyMethod::ServerSide => *earlier = object,
            Some(_) => {}
            None => kept.push(object),
        }
    }
    kept.into_iter().collect()
}

pub(super) async fn of_all(
    cluster: &Cluster,
    objects: Manifests,
    freshness: Freshness,
) -> Result<Vec<(Manifest, Standing)>> {
    futures::future::try_join_all(objects.into_iter().map(|object| of_one(cluster, object, freshness))).await
}

async fn of_one(cluster: &Cluster, object: Manifest, freshness: Freshness) -> Result<(Manifest, Standing)> {
    let kind = match cluster.collection(object.api_version(), object.kind()).await {
        Err(error) if error.kind() == rk_apply::ErrorKind::UnknownKind => return Ok((object, Standing::Missing)),
        kind => kind?.in_namespace(object.namespace().or(Some(cluster.namespace()))),
    };
    let live = kind.lagging(freshness == Freshness::Cached).get(object.name().unwrap_or_default()).await?;
    let Some(live) = live else { return Ok((object, Standing::Missing)) };
    blocking(move || {
        let standing = match object.kind() {
            CRD if compare::is_same(object.value(), &live) => Standing::Same(Some(memo::state(&live["metadata"]))),
            CRD => Standing::Different(compare::losses(object.value(), &live)),
            _ => Standing::Same(None),
        };
        Ok((object, standing))
    })
    .await
}

/// For a CRD whose update would drop stored data.
pub(super) fn refusal(object: &Manifest, mut losses: Vec<String>) -> Error {
    const MOST_SHOWN: usize = 20;
    if losses.len() > MOST_SHOWN {
        let more = losses.split_off(MOST_SHOWN).len();
        losses.push(format!("and {more} more"));
    }
    let message = format!("the chart's CRD {} would lose stored data", object.name().unwrap_or_default());
    Error::new(ErrorKind::Refused, Diagnostic::new(message).at(object.place(&[])).with_details(losses)).hint(hint![
        "go on without ",
        Remedy::UpgradeCrds,
        "; or, if that data may go, apply the CRD yourself"
    ])
}
