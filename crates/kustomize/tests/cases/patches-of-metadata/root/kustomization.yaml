resources: [../base]
labels: [{pairs: {app: overlay}}]
patchesStrategicMerge:
- "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {x: null}}}"
patches:
- patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {z: null}}}"
- patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: null}}"
- patch: "{apiVersion: v1, kind: Secret, metadata: {name: a}, $patch: delete}"
- patch: "{apiVersion: v2, kind: Other, metadata: {name: b}}"
  target: {kind: Service}
  options: {allowNameChange: true, allowKindChange: true}
