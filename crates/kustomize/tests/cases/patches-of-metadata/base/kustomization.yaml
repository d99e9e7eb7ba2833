resources: [a.yaml]
commonLabels: {app: base}
configMapGenerator: [{name: settings}]
