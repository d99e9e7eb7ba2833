//! Reads which Secrets and ConfigMaps the live workloads refer to.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rk_client::api::{Api, Filter, Live};

use crate::gate::{References, can_be_referred_to};
use crate::json;

/// Adds what the live Pods and StatefulSets that match `selector` refer to, as far as it bears on `candidates`.
/// Those that `is_replaced` picks do not count, and neither do the Pods of those that go.
pub(crate) async fn add_references(
    references: &mut References,
    api: &Api,
    selector: &str,
    candidates: &[&Live],
    is_replaced: impl Fn(&Live) -> bool,
) {
    let wanted = candidates.iter().filter(|live| can_be_referred_to(&live.id()));
    let namespaces: BTreeSet<_> = wanted.filter_map(|live| live.meta.namespace.as_deref()).collect();
    let going: HashSet<_> = candidates.iter().map(|live| live.meta.uid.as_str()).collect();
    let kinds = [("apps/v1", "StatefulSet"), ("v1", "Pod")].map(|(version, kind)| rk_schemas::builtin(version, kind));
    let mut filters = Vec::new();
    for kind in kinds.into_iter().flatten() {
        filters.extend(namespaces.iter().map(|it| Filter::all(&Arc::new(kind.into()), Some(it)).labelled(selector)));
    }
    for filter in filters {
        let users = match api.apart().list(&filter).await {
            Ok(page) => page.items,
            // Whoever may not see Pods goes by the StatefulSets.
            Err(fault) if fault.code() == Some(403) && filter.resource.kind == "Pod" => continue,
            Err(fault) => return references.failure = Some(fault.to_string()),
        };
        for user in users.iter().filter(|it| it.meta.deletion_timestamp.is_none() && !is_replaced(it)) {
            let object = user.without_managed_fields().unwrap_or_default();
            let owners = json::items(&object, &["metadata", "ownerReferences"]).iter();
            let mut uids = owners.map(|owner| json::text(owner, &["uid"])).chain([user.meta.uid.as_str()]);
            if !uids.any(|uid| going.contains(uid)) {
                references.add(&user.id(), &object);
            }
        }
    }
}
