//! Where the built-in kinds have a Pod's spec.

use rk_schemas::Schema;

/// The places in a Pod, a workload, a CronJob and a PodTemplate.
const PLACES: [&[&str]; 4] = [
    &["spec"],
    &["spec", "template", "spec"],
    &["spec", "jobTemplate", "spec", "template", "spec"],
    &["template", "spec"],
];

/// The keys that lead from an object's root to its Pod's spec. `None` for a kind without one, and for a custom
/// resource, whose Pod template the server does not treat as one.
///
/// ```
/// let keys_of = |api_version, kind| rk_merge::pod_spec_keys(&rk_schemas::builtin(api_version, kind)?.schema());
/// assert_eq!(keys_of("apps/v1", "Deployment").unwrap(), ["spec", "template", "spec"]);
/// assert_eq!(keys_of("apps/v1", "ControllerRevision"), None);
/// ```
pub fn pod_spec_keys(schema: &Schema) -> Option<&'static [&'static str]> {
    PLACES.into_iter().find(|keys| {
        let node = keys.iter().try_fold(schema.root(), |node, key| node.declared_field(key));
        node.is_some_and(|node| node.type_name() == Some("io.k8s.api.core.v1.PodSpec"))
    })
}
