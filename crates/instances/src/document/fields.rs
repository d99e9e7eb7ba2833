//! The fields of both documents. Those of v1alpha1 and of v1 are taken in either version.

use Rule::{Any, Choice, Count, Flag, Kubernetes, List, Named, Share, Struct, Text, Unused};

#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Any,
    Text,
    Flag,
    /// A whole number from 0.
    Count,
    /// A count or a percentage.
    Share,
    Choice(&'static [&'static str]),
    Struct(&'static [(&'static str, Rule)]),
    List(&'static Rule),
    /// A list whose items each have a name of their own.
    Named(&'static Rule),
    /// Whatever this core kind has at this path. `[]` steps into a list.
    Kubernetes(&'static str, &'static [&'static str]),
    /// A field that rk does not act on, with the reason.
    Unused(&'static str),
}

const OPERATOR: Rule = Unused("it needs KubeBlocks' operator");
const METADATA: Rule = Kubernetes("Pod", &["metadata"]);
const TEXTS: Rule = Kubernetes("Pod", &["metadata", "labels"]);
const QUANTITY: Rule = Kubernetes("Pod", &["spec", "overhead", "cpu"]);
const QUANTITIES: Rule = Kubernetes("Pod", &["spec", "overhead"]);
const RESOURCES: Rule = Kubernetes("Pod", &["spec", "containers", "[]", "resources"]);
const ENV: Rule = Named(&Kubernetes("Pod", &["spec", "containers", "[]", "env", "[]"]));
const VOLUMES: Rule = Named(&Kubernetes("Pod", &["spec", "volumes", "[]"]));
const TOLERATIONS: Rule = Kubernetes("Pod", &["spec", "tolerations"]);
const SERVICE_SPEC: Rule = Kubernetes("Service", &["spec"]);
const ROLE_SELECTOR: Rule = Unused("roles need KubeBlocks' operator, so this Service reaches the Pods of every role");
const UPDATE_POLICY: Rule = Unused("a StatefulSet recreates a Pod for every change");
const MAX_UNAVAILABLE: Rule = Unused("each StatefulSet replaces one Pod at a time");
const SHARDS: Rule = Unused("shards need KubeBlocks' operator, so these get no Pods");
const TEMPLATES: Rule = Unused("its templates need KubeBlocks' operator; supply the files as volumes");

const CLAIMS: Rule = Named(&Struct(&[
    ("name", Text),
    ("labels", TEXTS),
    ("annotations", TEXTS),
    ("spec", Kubernetes("PersistentVolumeClaim", &["spec"])),
]));

pub(super) const SCHEDULING: Rule = Struct(&[
    ("affinity", Kubernetes("Pod", &["spec", "affinity"])),
    ("nodeName", Text),
    ("nodeSelector", TEXTS),
    ("schedulerName", Text),
    ("tolerations", TOLERATIONS),
    ("topologySpreadConstraints", Kubernetes("Pod", &["spec", "topologySpreadConstraints"])),
]);

const SHORT_AFFINITY: Rule = Struct(&[
    ("nodeLabels", TEXTS),
    ("podAntiAffinity", Choice(&["Preferred", "Required"])),
    ("tenancy", Choice(&["SharedNode", "DedicatedNode"])),
    ("topologyKeys", List(&Text)),
]);

const TEMPLATE: Rule = Struct(&[
    ("name", Text),
    ("replicas", Count),
    ("ordinals", Struct(&[("discrete", List(&Count)), ("ranges", List(&Struct(&[("start", Count), ("end", Count)])))])),
    ("annotations", TEXTS),
    ("labels", TEXTS),
    ("image", Text),
    ("runtimeClassName", Text),
    ("schedulingPolicy", SCHEDULING),
    ("resources", RESOURCES),
    ("env", ENV),
    ("volumes", VOLUMES),
    ("volumeMounts", Kubernetes("Pod", &["spec", "containers", "[]", "volumeMounts"])),
    ("volumeClaimTemplates", CLAIMS),
]);

const UPDATE_STRATEGY: Rule = Struct(&[
    ("partition", Count),
    ("maxUnavailable", MAX_UNAVAILABLE),
    ("type", Choice(&["RollingUpdate", "OnDelete"])),
    ("rollingUpdate", Struct(&[("replicas", Share), ("maxUnavailable", MAX_UNAVAILABLE)])),
]);

const CONCURRENCY: Rule = Choice(&["Serial", "Parallel", "BestEffortParallel"]);
const RETENTION: Rule = Choice(&["Retain", "Delete"]);

const SERVICE_CHOICE: Rule = Struct(&[
    ("name", Text),
    ("annotations", TEXTS),
    ("podService", Flag),
    ("serviceType", Choice(&["ClusterIP", "NodePort", "LoadBalancer"])),
]);

const COMPONENT: Rule = Struct(&[
    ("name", Text),
    ("componentDef", Text),
    ("replicas", Count),
    ("stop", Flag),
    ("instances", Named(&TEMPLATE)),
    ("offlineInstances", List(&Text)),
    ("annotations", TEXTS),
    ("labels", TEXTS),
    ("env", ENV),
    ("resources", RESOURCES),
    ("schedulingPolicy", SCHEDULING),
    ("affinity", SHORT_AFFINITY),
    ("tolerations", TOLERATIONS),
    ("volumes", VOLUMES),
    ("volumeClaimTemplates", CLAIMS),
    ("persistentVolumeClaimRetentionPolicy", Struct(&[("whenDeleted", RETENTION), ("whenScaled", RETENTION)])),
    ("serviceAccountName", Text),
    ("services", Named(&SERVICE_CHOICE)),
    ("instanceUpdateStrategy", UPDATE_STRATEGY),
    ("updateStrategy", CONCURRENCY),
    ("podUpdatePolicy", UPDATE_POLICY),
    ("podUpgradePolicy", UPDATE_POLICY),
    ("serviceVersion", Unused("it needs KubeBlocks' operator, and the images are those of the definition")),
    ("userResourceRefs", Unused("it needs KubeBlocks' operator; use volumes and the definition's volumeMounts")),
    ("classDefRef", OPERATOR),
    ("componentDefRef", OPERATOR),
    ("configs", TEMPLATES),
    ("disableExporter", OPERATOR),
    ("enabledLogs", OPERATOR),
    ("issuer", OPERATOR),
    ("monitor", OPERATOR),
    ("parallelPodManagementConcurrency", OPERATOR),
    ("serviceRefs", OPERATOR),
    ("switchPolicy", OPERATOR),
    ("systemAccounts", OPERATOR),
    ("tls", OPERATOR),
]);

const CLUSTER_SERVICE: Rule = Struct(&[
    ("name", Text),
    ("serviceName", Text),
    ("annotations", TEXTS),
    ("spec", SERVICE_SPEC),
    ("componentSelector", Text),
    ("roleSelector", ROLE_SELECTOR),
    ("shardingSelector", SHARDS),
]);

const CLUSTER_SPEC: Rule = Struct(&[
    ("componentSpecs", Named(&COMPONENT)),
    ("terminationPolicy", Choice(&["DoNotTerminate", "Halt", "Delete", "WipeOut"])),
    ("services", Named(&CLUSTER_SERVICE)),
    ("schedulingPolicy", SCHEDULING),
    ("affinity", SHORT_AFFINITY),
    ("tolerations", TOLERATIONS),
    ("runtimeClassName", Text),
    ("replicas", Count),
    ("resources", Struct(&[("cpu", QUANTITY), ("memory", QUANTITY), ("limits", QUANTITIES), ("requests", QUANTITIES)])),
    ("storage", Struct(&[("size", QUANTITY)])),
    // KubeBlocks has these five for a component only.
    ("annotations", TEXTS),
    ("labels", TEXTS),
    ("env", ENV),
    ("volumes", VOLUMES),
    ("volumeClaimTemplates", CLAIMS),
    ("availabilityPolicy", OPERATOR),
    ("backup", OPERATOR),
    ("clusterDef", OPERATOR),
    ("clusterDefinitionRef", OPERATOR),
    ("clusterVersionRef", OPERATOR),
    ("network", OPERATOR),
    ("shardingSpecs", SHARDS),
    ("shardings", SHARDS),
    ("tenancy", Unused("set affinity.tenancy instead")),
    ("topology", OPERATOR),
]);

const DECLARED_SERVICE: Rule = Struct(&[
    ("name", Text),
    ("serviceName", Text),
    ("annotations", TEXTS),
    ("spec", SERVICE_SPEC),
    ("podService", Flag),
    ("disableAutoProvision", Flag),
    ("roleSelector", ROLE_SELECTOR),
]);

const UNSET: Rule = Unused("it needs KubeBlocks' operator, so this variable is not set");
const VARIABLE_SOURCE: Rule = Struct(&[
    ("configMapKeyRef", Kubernetes("Pod", &["spec", "containers", "[]", "env", "[]", "valueFrom", "configMapKeyRef"])),
    ("secretKeyRef", Kubernetes("Pod", &["spec", "containers", "[]", "env", "[]", "valueFrom", "secretKeyRef"])),
    ("clusterVarRef", UNSET),
    ("componentVarRef", UNSET),
    ("credentialVarRef", UNSET),
    ("hostNetworkVarRef", UNSET),
    ("resourceVarRef", UNSET),
    ("serviceRefVarRef", UNSET),
    ("serviceVarRef", UNSET),
    ("tlsVarRef", UNSET),
]);

const DEFINITION_SPEC: Rule = Struct(&[
    ("runtime", Kubernetes("Pod", &["spec"])),
    ("annotations", TEXTS),
    ("labels", TEXTS),
    ("vars", Named(&Struct(&[("name", Text), ("value", Text), ("valueFrom", VARIABLE_SOURCE), ("expression", UNSET)]))),
    ("services", Named(&DECLARED_SERVICE)),
    ("replicasLimit", Struct(&[("minReplicas", Count), ("maxReplicas", Count)])),
    ("minReadySeconds", Count),
    ("podManagementPolicy", Choice(&["OrderedReady", "Parallel"])),
    ("updateStrategy", CONCURRENCY),
    // These only describe the component.
    ("description", Text),
    ("provider", Text),
    ("serviceKind", Text),
    ("serviceVersion", Text),
    ("podUpdatePolicy", UPDATE_POLICY),
    ("podUpgradePolicy", UPDATE_POLICY),
    ("configs", TEMPLATES),
    ("scripts", TEMPLATES),
    ("available", OPERATOR),
    ("exporter", OPERATOR),
    ("hostNetwork", OPERATOR),
    ("lifecycleActions", OPERATOR),
    ("logConfigs", OPERATOR),
    ("monitor", OPERATOR),
    ("policyRules", OPERATOR),
    ("roleArbitrator", OPERATOR),
    ("roles", OPERATOR),
    ("serviceRefDeclarations", OPERATOR),
    ("systemAccounts", OPERATOR),
    ("tls", OPERATOR),
    ("volumes", Unused("snapshots and watermarks need KubeBlocks' operator")),
]);

pub(crate) const CLUSTER: Rule =
    Struct(&[("apiVersion", Text), ("kind", Text), ("metadata", METADATA), ("spec", CLUSTER_SPEC), ("status", Any)]);

pub(crate) const DEFINITION: Rule =
    Struct(&[("apiVersion", Text), ("kind", Text), ("metadata", METADATA), ("spec", DEFINITION_SPEC), ("status", Any)]);
