apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {tier: front}}, hits: [], data: {a: b}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: a, labels: {tier: back}}, hits: []}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: we, namespace: a, annotations: {team: x}}, hits: []}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web.example}, hits: []}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web-example}, hits: []}
- {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: b, labels: {size: "3"}}, hits: []}
- {apiVersion: v1, kind: Namespace, metadata: {name: a}, hits: []}
