//! The fields of an add-on's documents: ComponentDefinitions, ComponentVersions and topologies.

use super::fields::Rule::{self, Any, Choice, Count, Flag, Kubernetes, List, Named, Needed, Struct, Text, Unused};
use super::fields::{CONCURRENCY, METADATA, OPERATOR, PASSWORD, RELOAD, SERVICE_SPEC, TEXTS, UPDATE_POLICY};

const DECLARED_SERVICE: Rule = Struct(&[
    ("name", Text),
    ("serviceName", Text),
    ("annotations", TEXTS),
    ("spec", SERVICE_SPEC),
    ("podService", Flag),
    ("disableAutoProvision", Flag),
    ("roleSelector", Text),
]);

const OPTION: Rule = Choice(&["Required", "Optional"]);
const NAMED_OPTION: Rule = Struct(&[("name", Text), ("option", OPTION)]);
const ROLE_OPTION: Rule = Struct(&[("role", Text), ("option", OPTION)]);
const SEVERAL: Rule = Struct(&[
    ("requireAllComponentObjects", Flag),
    ("strategy", Choice(&["individual", "combined"])),
    (
        "combinedOption",
        Struct(&[
            ("newVarSuffix", Text),
            ("valueFormat", Choice(&["Flatten"])),
            ("flattenFormat", Struct(&[("delimiter", Text), ("keyValueDelimiter", Text)])),
        ]),
    ),
]);

/// The fields that choose an object of some component, and then those that choose one of its values.
macro_rules! selector {
    ($($key:literal: $rule:expr),*) => {
        Struct(&[
            ("compDef", Text),
            ("name", Text),
            ("optional", Flag),
            ("multipleClusterObjectOption", SEVERAL),
            $(($key, $rule)),*
        ])
    };
}

const VARIABLE_SOURCE: Rule = Struct(&[
    ("configMapKeyRef", Kubernetes("Pod", &["spec", "containers", "[]", "env", "[]", "valueFrom", "configMapKeyRef"])),
    ("secretKeyRef", Kubernetes("Pod", &["spec", "containers", "[]", "env", "[]", "valueFrom", "secretKeyRef"])),
    ("clusterVarRef", Struct(&[("namespace", OPTION), ("clusterName", OPTION), ("clusterUID", OPTION)])),
    ("componentVarRef", COMPONENT_VALUE),
    ("credentialVarRef", selector!("username": OPTION, "password": OPTION)),
    ("hostNetworkVarRef", selector!("container": Any)),
    ("resourceVarRef", RESOURCE_VALUE),
    ("serviceRefVarRef", OUTSIDE_VALUE),
    ("serviceVarRef", selector!("serviceType": OPTION, "host": OPTION, "loadBalancer": OPTION, "port": NAMED_OPTION)),
    ("tlsVarRef", selector!("enabled": OPTION)),
]);
const COMPONENT_VALUE: Rule = selector!(
    "componentName": OPTION, "shortName": OPTION, "replicas": OPTION, "podNames": OPTION, "podFQDNs": OPTION,
    "podNamesForRole": ROLE_OPTION, "podFQDNsForRole": ROLE_OPTION, "serviceVersion": OPTION, "instanceNames": OPTION
);
const RESOURCE_VALUE: Rule =
    selector!("cpu": OPTION, "cpuLimit": OPTION, "memory": OPTION, "memoryLimit": OPTION, "storage": NAMED_OPTION);
const OUTSIDE_VALUE: Rule = selector!(
    "endpoint": OPTION, "host": OPTION, "port": OPTION, "podFQDNs": OPTION, "username": OPTION, "password": OPTION
);

const AS_VARIABLES: Rule = Needed("which turns a file into variables");
const FILES: Rule = Named(&Struct(&[
    ("name", Text),
    ("template", Text),
    ("templateRef", Text),
    ("namespace", Text),
    ("volumeName", Text),
    ("defaultMode", Count),
    ("restartOnFileChange", Flag),
    ("externalManaged", Flag),
    ("variables", Named(&Struct(&[("name", Text), ("description", Text), ("defaultValue", Text)]))),
    ("reconfigure", RELOAD),
    ("asEnvFrom", AS_VARIABLES),
    ("injectEnvTo", AS_VARIABLES),
    ("legacyRenderedConfigSpec", Needed("which merges a second template in")),
    ("asSecret", Needed("which keeps these files in a Secret")),
    ("constraintRef", OPERATOR),
    ("keys", Any),
    ("reRenderResourceTypes", Any),
]));

const ACCOUNT: Rule = Struct(&[
    ("name", Text),
    ("initAccount", Flag),
    ("statement", Any),
    ("passwordConfig", PASSWORD),
    ("passwordGenerationPolicy", PASSWORD),
    ("secretRef", Needed("unless you move it to the component's systemAccounts")),
]);

const DEFINITION_SPEC: Rule = Struct(&[
    ("runtime", Kubernetes("Pod", &["spec"])),
    ("annotations", TEXTS),
    ("labels", TEXTS),
    ("vars", Named(&Struct(&[("name", Text), ("value", Text), ("valueFrom", VARIABLE_SOURCE), ("expression", Text)]))),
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
    ("configs", FILES),
    ("scripts", FILES),
    ("systemAccounts", Named(&ACCOUNT)),
    ("policyRules", List(&Any)),
    (
        "serviceRefDeclarations",
        Named(&Struct(&[("name", Text), ("optional", Flag), ("serviceRefDeclarationSpecs", Any)])),
    ),
    ("disableDefaultHeadlessService", Unused("a StatefulSet's Pods get their DNS names from that Service")),
    ("available", OPERATOR),
    ("exporter", OPERATOR),
    ("hostNetwork", OPERATOR),
    ("lifecycleActions", OPERATOR),
    ("logConfigs", OPERATOR),
    ("monitor", OPERATOR),
    ("roleArbitrator", OPERATOR),
    ("roles", OPERATOR),
    ("tls", OPERATOR),
    ("volumes", Unused("snapshots and watermarks need KubeBlocks' operator")),
]);

pub(crate) const DEFINITION: Rule =
    Struct(&[("apiVersion", Text), ("kind", Text), ("metadata", METADATA), ("spec", DEFINITION_SPEC), ("status", Any)]);

const VERSIONS_SPEC: Rule = Struct(&[
    ("compatibilityRules", List(&Struct(&[("compDefs", List(&Text)), ("releases", List(&Text))]))),
    ("releases", List(&Struct(&[("name", Text), ("changes", Text), ("serviceVersion", Text), ("images", TEXTS)]))),
]);

pub(crate) const VERSIONS_TABLE: Rule =
    Struct(&[("apiVersion", Text), ("kind", Text), ("metadata", METADATA), ("spec", VERSIONS_SPEC), ("status", Any)]);

pub(crate) const TOPOLOGIES: Rule = Named(&Struct(&[
    ("name", Text),
    ("default", Flag),
    ("components", Named(&Struct(&[("name", Text), ("compDef", Text), ("template", Flag)]))),
    ("shardings", List(&Any)),
    ("orders", Struct(&[("provision", List(&Text)), ("terminate", List(&Text)), ("update", List(&Text))])),
]));
