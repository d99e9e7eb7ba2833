//! The fields of a Cluster. Those of v1alpha1 and of v1 are taken in either version.

use Rule::{Any, Choice, Count, Flag, Kubernetes, List, Named, Needed, Share, Struct, Text, Unused};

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
    /// A field that rk cannot act on, and without which the database would not be as stated. With what the operator does.
    Needed(&'static str),
}

pub(super) const OPERATOR: Rule = Unused("it needs KubeBlocks' operator");
pub(super) const METADATA: Rule = Kubernetes("Pod", &["metadata"]);
pub(super) const TEXTS: Rule = Kubernetes("Pod", &["metadata", "labels"]);
const QUANTITY: Rule = Kubernetes("Pod", &["spec", "overhead", "cpu"]);
const QUANTITIES: Rule = Kubernetes("Pod", &["spec", "overhead"]);
const RESOURCES: Rule = Kubernetes("Pod", &["spec", "containers", "[]", "resources"]);
const ENV: Rule = Named(&Kubernetes("Pod", &["spec", "containers", "[]", "env", "[]"]));
const VOLUMES: Rule = Named(&Kubernetes("Pod", &["spec", "volumes", "[]"]));
const TOLERATIONS: Rule = Kubernetes("Pod", &["spec", "tolerations"]);
pub(super) const SERVICE_SPEC: Rule = Kubernetes("Service", &["spec"]);
pub(super) const UPDATE_POLICY: Rule = Unused("a StatefulSet recreates a Pod for every change");
const SHARDS: Rule = Needed("which creates and joins shards");
const ORDINALS: Rule =
    Struct(&[("discrete", List(&Count)), ("ranges", List(&Struct(&[("start", Count), ("end", Count)])))]);
pub(super) const RELOAD: Rule = Unused("only KubeBlocks' operator can have a database reload its files");

const CLAIMS: Rule = Named(&Struct(&[
    ("name", Text),
    ("labels", TEXTS),
    ("annotations", TEXTS),
    ("persistentVolumeClaimName", Needed("since a StatefulSet chooses the names of its claims")),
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
    ("ordinals", ORDINALS),
    ("compDef", Text),
    ("serviceVersion", Text),
    ("canary", OPERATOR),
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
    ("maxUnavailable", Share),
    ("type", Choice(&["RollingUpdate", "OnDelete"])),
    ("rollingUpdate", Struct(&[("replicas", Share), ("maxUnavailable", Share)])),
]);

pub(super) const CONCURRENCY: Rule = Choice(&["Serial", "Parallel", "BestEffortParallel"]);
const RETENTION: Rule = Choice(&["Retain", "Delete"]);

const SERVICE_CHOICE: Rule = Struct(&[
    ("name", Text),
    ("annotations", TEXTS),
    ("podService", Flag),
    ("serviceType", Choice(&["ClusterIP", "NodePort", "LoadBalancer"])),
]);

pub(super) const PASSWORD: Rule = Struct(&[
    ("length", Count),
    ("numDigits", Count),
    ("numSymbols", Count),
    ("symbolCharacters", Text),
    ("letterCase", Choice(&["LowerCases", "UpperCases", "MixedCases"])),
    ("seed", Text),
]);

const ACCOUNT_CHOICE: Rule = Struct(&[
    ("name", Text),
    ("disabled", Flag),
    ("passwordConfig", PASSWORD),
    ("secretRef", Struct(&[("name", Text), ("namespace", Text), ("password", Text)])),
    ("secretRefRevision", Unused("only KubeBlocks' operator can change a password in the database")),
]);

const CONFIG_CHOICE: Rule = Struct(&[
    ("name", Text),
    ("variables", TEXTS),
    ("configMap", Kubernetes("Pod", &["spec", "volumes", "[]", "configMap"])),
    ("externalManaged", Flag),
    ("configHash", Text),
    ("restart", Flag),
    ("reconfigure", RELOAD),
    ("reconfigureAction", RELOAD),
    ("reconfigureArgs", RELOAD),
]);

const HOST_PORTS: Rule = Needed("which hands out the host's ports");
const NETWORK: Rule = Struct(&[
    ("hostAliases", Kubernetes("Pod", &["spec", "hostAliases"])),
    ("dnsPolicy", Text),
    ("dnsConfig", Kubernetes("Pod", &["spec", "dnsConfig"])),
    ("hostNetwork", HOST_PORTS),
    ("hostPorts", HOST_PORTS),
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
    ("serviceVersion", Text),
    ("ordinals", ORDINALS),
    ("network", NETWORK),
    ("configs", Named(&CONFIG_CHOICE)),
    ("systemAccounts", Named(&ACCOUNT_CHOICE)),
    ("flatInstanceOrdinal", Needed("since each template's StatefulSet names its Pods after itself")),
    ("serviceRefs", Needed("which looks up services outside the cluster")),
    ("tls", Needed("which issues and mounts the certificates")),
    ("enableInstanceAPI", OPERATOR),
    ("userResourceRefs", Unused("it needs KubeBlocks' operator; use volumes and the definition's volumeMounts")),
    ("classDefRef", OPERATOR),
    ("componentDefRef", OPERATOR),
    ("disableExporter", OPERATOR),
    ("enabledLogs", OPERATOR),
    ("issuer", OPERATOR),
    ("monitor", OPERATOR),
    ("parallelPodManagementConcurrency", OPERATOR),
    ("switchPolicy", OPERATOR),
]);

const CLUSTER_SERVICE: Rule = Struct(&[
    ("name", Text),
    ("serviceName", Text),
    ("annotations", TEXTS),
    ("spec", SERVICE_SPEC),
    ("componentSelector", Text),
    ("roleSelector", Needed("which knows each Pod's role")),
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
    ("clusterDef", Text),
    ("clusterDefinitionRef", Text),
    ("clusterVersionRef", OPERATOR),
    ("network", OPERATOR),
    ("shardingSpecs", SHARDS),
    ("shardings", SHARDS),
    ("tenancy", Unused("set affinity.tenancy instead")),
    ("topology", Text),
    ("restore", Needed("which restores backups")),
]);

pub(crate) const CLUSTER: Rule =
    Struct(&[("apiVersion", Text), ("kind", Text), ("metadata", METADATA), ("spec", CLUSTER_SPEC), ("status", Any)]);
