metadata:
  annotations: {revision: 1}
resources: []
