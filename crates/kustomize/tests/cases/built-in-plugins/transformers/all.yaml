apiVersion: builtin
kind: NamespaceTransformer
metadata: {name: a, namespace: prod}
unsetOnly: true
setRoleBindingSubjects: allServiceAccounts
---
{apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {a: 1}, fieldSpecs: [{path: metadata/labels, create: true}]}
---
{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a}, annotations: {a: b}, fieldSpecs: [{kind: Deployment, path: spec/notes, create: true}]}
---
{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: a}, imageTag: {name: web, newTag: v2}, fieldSpecs: [{path: spec/sidecar}]}
---
{apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: web, count: 2}, fieldSpecs: [{kind: Deployment, path: spec/size, create: true}]}
---
{apiVersion: builtin, kind: PatchJson6902Transformer, metadata: {name: a}, target: {kind: Deployment, name: web}, jsonOp: '[{"op": "add", "path": "/spec/a", "value": 1}]'}
---
{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, patches: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: own}, spec: {b: 2}}'}
---
{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, target: {kind: Deployment}, patch: '{kind: Any, metadata: {name: any}, spec: {c: 3}}'}
---
{apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: a}, replacements: [{sourceValue: "7", targets: [{select: {kind: Deployment}, fieldPaths: [spec.c]}]}]}
---
{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, targets: [{selector: {kind: Deployment}, fieldPath: spec/path, filePathPosition: 2}]}
