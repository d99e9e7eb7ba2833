resources: [../other]
