resources: [a.yaml]
patches:
- target: {name: a}
  patch: |-
    - op: add
      path: /dta/a
      value: b
