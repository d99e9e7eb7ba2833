resources: [part]
