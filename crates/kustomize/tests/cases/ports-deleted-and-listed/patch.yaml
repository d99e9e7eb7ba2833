apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
  - name: before
    ports:
    - {containerPort: 80, protocol: TCP, $patch: delete}
    - {containerPort: 80, name: web}
  - name: after
    ports:
    - {containerPort: 80, name: web}
    - {containerPort: 80, protocol: TCP, $patch: delete}
  - name: other
    ports:
    - {containerPort: 80, name: web}
    - {containerPort: 80, protocol: TCP, $patch: delete}
