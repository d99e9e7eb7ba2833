resources: [a.yaml]
openapi: {path: schema.yaml}
namespace: prod
patches:
- patch: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, parts: [{id: b, size: 3}], others: [{id: b}]}"
- patch: "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: b}]}}"
