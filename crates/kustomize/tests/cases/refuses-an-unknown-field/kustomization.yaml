resources: []
namePrefx: a-
