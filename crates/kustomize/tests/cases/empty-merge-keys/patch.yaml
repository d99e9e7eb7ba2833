apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers: [{name: "", image: added}]
  initContainers: [{name: "", image: new}]
