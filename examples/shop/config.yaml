apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  CURRENCY: EUR
---
apiVersion: v1
kind: Secret
metadata:
  name: shop
stringData:
  DATABASE_PASSWORD: only-an-example
