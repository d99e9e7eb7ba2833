resources: [a.yaml]
configurations: [specs.yaml]
crds: [types.json]
namePrefix: a-
namespace: prod
commonLabels: {app: shop}
images: [{name: web, newName: example.com/web}]
vars:
- {name: PORT, objref: {apiVersion: v1, kind: Service, name: web}, fieldref: {fieldPath: "spec.ports[0].port"}}
- {name: HOST, objref: {apiVersion: v1, kind: Service, name: web}}
- {name: IDLE, objref: {apiVersion: v1, kind: Service, name: web}}
