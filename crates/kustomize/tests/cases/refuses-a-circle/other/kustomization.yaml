resources: [../root]
