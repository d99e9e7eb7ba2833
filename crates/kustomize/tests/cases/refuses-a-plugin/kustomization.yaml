transformers:
- "{apiVersion: example.com/v1, kind: Stamp, metadata: {name: a}}"
