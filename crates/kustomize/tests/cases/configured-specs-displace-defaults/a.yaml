{apiVersion: v1, kind: Secret, metadata: {name: a}}
---
{apiVersion: v1, kind: Service, metadata: {name: a}}
