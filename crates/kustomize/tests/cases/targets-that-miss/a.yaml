{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: prod, labels: {app: shop, tier: web}}}
