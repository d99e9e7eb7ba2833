{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {template: {spec: {containers: [{name: a, image: "nginx:1"}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}}
