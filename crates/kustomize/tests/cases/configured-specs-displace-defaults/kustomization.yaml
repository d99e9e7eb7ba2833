resources: [a.yaml]
configurations: [specs.yaml]
namePrefix: a-
