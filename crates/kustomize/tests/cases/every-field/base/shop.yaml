apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
      - name: web
        image: shop:1.0
        envFrom:
        - configMapRef:
            name: settings
