{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, parts: [{id: a}, {id: b, colour: red}], others: [{id: a}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a}]}}
