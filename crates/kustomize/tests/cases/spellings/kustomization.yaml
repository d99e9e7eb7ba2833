resources: [a.yaml]
patches:
- patch: |-
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: patched}
    spec:
      quoted: 8080
      bare: "8080"
      last: |
        no newline
- target: {name: operated}
  patch: |-
    - {op: add, path: /spec/words, value: [yes, 2001-01-02, 0x10, 1.50, {on: 1, 2: 3}]}
