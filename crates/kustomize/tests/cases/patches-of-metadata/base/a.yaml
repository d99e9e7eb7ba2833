{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, labels: {x: "1", z: "1"}}}
---
{apiVersion: v1, kind: Service, metadata: {name: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}}
