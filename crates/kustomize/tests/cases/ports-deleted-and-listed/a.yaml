apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
  - {name: before, ports: [{containerPort: 81}, {containerPort: 80, protocol: TCP, name: old}]}
  - {name: after, ports: [{containerPort: 80, protocol: TCP}]}
  - {name: other, ports: [{containerPort: 80, protocol: UDP}, {containerPort: 80, protocol: TCP}]}
