resources: [a.yaml]
patches:
- path: empty.yaml
- patch: &pause "- {op: add, path: /spec, value: {paused: true}}"
  target:
    name: shop
    group: app
- patch: *pause
  target:
    name: shop
    namespace: test
- patch: *pause
  target:
    kind: Deployment
    labelSelector: app=shop,tier=wbe
