apiVersion: example.com/v1
kind: Widget
metadata: {name: web}
spec:
  backends: [web, {name: web}, other]
  runs: web:1
  texts: [$(PORT), "$(HOST):$(PORT)", $$(HOST), $(OTHER), "$ $( $"]
  pods: {}
  login: {name: web}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: web}}
