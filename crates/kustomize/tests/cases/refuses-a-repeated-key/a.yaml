apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  a: b
  a: c
