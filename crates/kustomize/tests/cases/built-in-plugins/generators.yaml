{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}, literals: [a=b], options: {disableNameSuffixHash: true}}
---
{apiVersion: builtin, kind: SecretGenerator, metadata: {name: b, namespace: x}, literals: [a=b]}
---
apiVersion: builtin
kind: IAMPolicyGenerator
metadata: {name: c}
cloud: gke
kubernetesService: {name: robot}
serviceAccount: {name: robot, projectId: shop}
