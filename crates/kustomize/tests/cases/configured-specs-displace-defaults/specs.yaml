namePrefix: [{kind: Secret, path: metadata/name}]
