{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, 1: a, true: b}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, 0x10: a, 2020-01-01: b}
