apiVersion: apps.kubeblocks.io/v1alpha1
kind: Cluster
metadata:
  name: wave
spec:
  componentSpecs:
  - name: compute
    componentDef: risingwave-compute
    replicas: 3
    resources:
      limits: {cpu: "2", memory: 8Gi}
    env:
    - {name: RW_STATE_STORE, value: "hummock+s3://wave"}
    - {name: AWS_REGION, value: eu-north-1}
    volumeClaimTemplates:
    - name: cache
      spec:
        resources: {requests: {storage: 20Gi}}
    instances:
    - name: large
      resources:
        limits: {cpu: "16", memory: 64Gi}
      env:
      - {name: RW_S3_ENDPOINT, value: "http://store.zone-b:9000"}
      - name: AWS_SECRET_ACCESS_KEY
        valueFrom: {secretKeyRef: {name: zone-b-store, key: secret}}
      schedulingPolicy:
        nodeSelector: {size: large}
