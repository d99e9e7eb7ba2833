//! The fields that kustomize edits when nothing is configured. The gaps, such as the kinds that a row leaves out, are
//! kustomize's too.

use super::{FieldSpec, Gvk, References, Specs};

/// Each row names kinds as `GROUP/VERSION/KIND`, `GROUP/KIND` or `KIND`, or `*` for all, and then the paths that each
/// of them has. `~` at the start of a path stands for the kind's Pod spec, `{a,b}` for either, and `+` creates the field.
type Rows = &'static [(&'static str, &'static str)];

const TEMPLATE_LABELS: Rows = &[
    ("*", "+metadata/labels"),
    (
        "/v1/ReplicationController Deployment ReplicaSet DaemonSet apps/StatefulSet batch/Job",
        "+spec/template/metadata/labels",
    ),
    ("apps/StatefulSet", "+spec/volumeClaimTemplates[]/metadata/labels"),
    ("batch/CronJob", "+spec/jobTemplate/{,spec/template/}metadata/labels"),
];

const SELECTORS: Rows = &[
    ("/v1/Service /v1/ReplicationController", "+spec/selector"),
    ("Deployment ReplicaSet DaemonSet apps/StatefulSet", "+spec/selector/matchLabels"),
    (
        "apps/Deployment apps/StatefulSet",
        "~/affinity/pod{,Anti}Affinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels \
         ~/affinity/pod{,Anti}Affinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels \
         ~/topologySpreadConstraints/labelSelector/matchLabels",
    ),
    ("batch/Job policy/PodDisruptionBudget", "spec/selector/matchLabels"),
    ("batch/CronJob", "spec/jobTemplate/spec/selector/matchLabels"),
    ("networking.k8s.io/NetworkPolicy", "spec/{,ingress/from/,egress/to/}podSelector/matchLabels"),
];

const ANNOTATIONS: Rows = &[
    ("*", "+metadata/annotations"),
    (
        "/v1/ReplicationController Deployment ReplicaSet DaemonSet StatefulSet batch/Job",
        "+spec/template/metadata/annotations",
    ),
    ("batch/CronJob", "+spec/jobTemplate/{,spec/template/}metadata/annotations"),
];

const NAME: Rows = &[("*", "metadata/name")];

const NAMESPACE: Rows = &[
    ("Namespace", "+metadata/name"),
    ("apiregistration.k8s.io/APIService", "+spec/service/namespace"),
    ("apiextensions.k8s.io/CustomResourceDefinition", "spec/conversion/webhook/clientConfig/service/namespace"),
];

const IMAGES: Rows =
    &[("*", "+spec/{,template/spec/}{containers[]/image,initContainers[]/image,volumes[]/image/reference}")];

const REPLICAS: Rows = &[("Deployment ReplicationController ReplicaSet StatefulSet", "+spec/replicas")];

const VARIABLES: Rows = &[
    (
        "CronJob DaemonSet Deployment Job Pod ReplicaSet StatefulSet",
        "~/{containers,initContainers}/{args,command,env/value,volumeMounts/mountPath}",
    ),
    ("DaemonSet Deployment Job Pod ReplicaSet", "~/volumes/nfs/server"),
    ("CronJob", "spec/jobTemplate/spec/template/volumes/nfs/server"),
    ("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server"),
    ("PersistentVolume", "spec/nfs/server"),
    ("Deployment", "spec/template/metadata/annotations"),
    ("Ingress", "spec/rules/host spec/tls/{hosts,secretName}"),
    ("Service", "spec/ports/{port,targetPort}"),
    ("*", "metadata/{labels,annotations}"),
];

const USING_CONFIG: &str = "/v1/Pod PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob";
const USING_OTHERS: &str = "Pod StatefulSet Deployment ReplicationController CronJob Job DaemonSet";
const BINDINGS: &str = "rbac.authorization.k8s.io/RoleBinding rbac.authorization.k8s.io/ClusterRoleBinding";

/// Kinds, and the fields that refer to them.
const REFERENCES: &[(&str, Rows)] = &[
    (
        "Deployment ReplicationController ReplicaSet StatefulSet",
        &[("HorizontalPodAutoscaler", "spec/scaleTargetRef/name")],
    ),
    (
        "/v1/ConfigMap",
        &[
            (
                USING_CONFIG,
                "~/volumes/{,projected/sources/}configMap/name \
                 ~/{containers,initContainers}/{env/valueFrom/configMapKeyRef,envFrom/configMapRef}/name",
            ),
            ("Node", "spec/configSource/configMap"),
            ("Role ClusterRole", "rules/resourceNames"),
            ("Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap"),
        ],
    ),
    (
        "/v1/Secret",
        &[
            (
                USING_CONFIG,
                "~/volumes/{secret/secretName,projected/sources/secret/name} ~/imagePullSecrets/name \
                 ~/{containers,initContainers}/{env/valueFrom/secretKeyRef,envFrom/secretRef}/name",
            ),
            ("Ingress", r"spec/tls/secretName metadata/annotations/{,nginx.}ingress.kubernetes.io\/auth-secret"),
            ("Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret"),
            ("ServiceAccount", "imagePullSecrets/name"),
            ("StorageClass", "parameters/{secretName,adminSecretName,userSecretName,secretRef}"),
            ("Role ClusterRole", "rules/resourceNames"),
            ("serving.knative.dev/v1/Service", "~/containers/env/valueFrom/secretKeyRef/name"),
            ("PersistentVolume", "spec/azureFile/secretName"),
        ],
    ),
    (
        "/v1/Service",
        &[
            ("apps/StatefulSet", "spec/serviceName"),
            ("Ingress", "spec/{,rules/http/paths/}backend/serviceName"),
            ("Ingress", "spec/{rules/http/paths/backend,defaultBackend}/service/name"),
            ("apiregistration.k8s.io/APIService", "spec/service/name"),
            ("admissionregistration.k8s.io/{Validating,Mutating}WebhookConfiguration", "webhooks/clientConfig/service"),
        ],
    ),
    ("rbac.authorization.k8s.io/Role", &[("rbac.authorization.k8s.io/RoleBinding", "roleRef/name")]),
    ("rbac.authorization.k8s.io/ClusterRole", &[(BINDINGS, "roleRef/name")]),
    ("/v1/ServiceAccount", &[(BINDINGS, "subjects"), (USING_OTHERS, "~/serviceAccountName")]),
    ("/v1/PersistentVolumeClaim", &[(USING_OTHERS, "~/volumes/persistentVolumeClaim/claimName")]),
    ("/v1/PersistentVolume", &[("PersistentVolumeClaim", "spec/volumeName"), ("ClusterRole", "rules/resourceNames")]),
    (
        "storage.k8s.io/v1/StorageClass",
        &[
            ("PersistentVolume PersistentVolumeClaim", "spec/storageClassName"),
            ("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
        ],
    ),
    ("scheduling.k8s.io/v1/PriorityClass", &[(USING_OTHERS, "~/priorityClassName")]),
    (
        "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
        &[("admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding", "spec/policyName")],
    ),
];

pub(super) fn all() -> Specs {
    let common_labels = [SELECTORS, TEMPLATE_LABELS].concat();
    let sections =
        [NAME, NAME, NAMESPACE, &common_labels, &[], TEMPLATE_LABELS, ANNOTATIONS, VARIABLES, IMAGES, REPLICAS];
    let references = REFERENCES.iter().flat_map(|(targets, rows)| {
        alternatives(targets).into_iter().map(|target| References { target: gvk(&target), fields: specs(rows) })
    });
    Specs { sections: sections.map(specs), references: references.collect() }
}

fn specs(rows: &[(&str, &str)]) -> Vec<FieldSpec> {
    let mut specs = Vec::new();
    for (kinds, paths) in rows {
        let paths = alternatives(paths);
        for gvk in alternatives(kinds).iter().map(|kind| gvk(kind)) {
            let pod_spec = match gvk.kind.as_str() {
                "Pod" => "spec",
                "PodTemplate" => "template/spec",
                "CronJob" => "spec/jobTemplate/spec/template/spec",
                _ => "spec/template/spec",
            };
            for path in &paths {
                let full = path.trim_start_matches('+').replace('~', pod_spec);
                specs.push(FieldSpec::new(gvk.clone(), &full, path.starts_with('+')));
            }
        }
    }
    specs
}

fn gvk(text: &str) -> Gvk {
    let (api, kind) = text.rsplit_once('/').unwrap_or(("", text.trim_matches('*')));
    let (group, version) = api.split_once('/').unwrap_or((api, ""));
    Gvk { group: group.to_owned(), version: version.to_owned(), kind: kind.to_owned() }
}

/// The words of `text`, with their braces expanded.
fn alternatives(text: &str) -> Vec<String> {
    let expand = |word: &str| match word.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?))) {
        Some((head, (choices, tail))) => {
            choices.split(',').flat_map(|it| alternatives(&[head, it, tail].concat())).collect()
        }
        None => vec![word.to_owned()],
    };
    text.split_whitespace().flat_map(expand).collect()
}
