# Each patch leaves its number in the objects that it selects. Later ones select by what earlier ones changed.
resources: [a.yaml]
patches:
- {target: {name: web.example}, patch: '- {op: add, path: /hits/-, value: 1}'}
- {target: {name: 'web?'}, patch: '- {op: add, path: /hits/-, value: 2}'}
- {target: {name: 'web.*'}, patch: '- {op: add, path: /hits/-, value: 3}'}
- {target: {name: 'web\.e.*'}, patch: '- {op: add, path: /hits/-, value: 4}'}
- {target: {name: 'web|db'}, patch: '- {op: add, path: /hits/-, value: 5}'}
- {target: {name: '\Qweb.\E[\w-.]+'}, patch: '- {op: add, path: /hits/-, value: 6}'}
- {target: {namespace: default}, patch: '- {op: add, path: /hits/-, value: 7}'}
- {target: {namespace: a}, patch: '- {op: add, path: /hits/-, value: 8}'}
- {target: {kind: Secret}, patch: '- {op: add, path: /hits/-, value: 9}'}
- {target: {labelSelector: 'tier in (front, back)'}, patch: '- {op: add, path: /hits/-, value: 10}'}
- {target: {labelSelector: 'size>2'}, patch: '- {op: add, path: /hits/-, value: 11}'}
- {target: {labelSelector: 'tier!=front'}, patch: '- {op: add, path: /hits/-, value: 12}'}
- {target: {annotationSelector: team}, patch: '- {op: add, path: /hits/-, value: 13}'}
- target: {name: we}
  patch: |
    - {op: replace, path: /metadata, value: {name: web0example, namespace: b, labels: {tier: front}}}
    - {op: replace, path: /kind, value: Secret}
- {target: {name: web.example}, patch: '- {op: add, path: /hits/-, value: 14}'}
- {target: {namespace: b}, patch: '- {op: add, path: /hits/-, value: 15}'}
- {target: {kind: Secret}, patch: '- {op: add, path: /hits/-, value: 16}'}
- {target: {labelSelector: tier=front}, patch: '- {op: add, path: /hits/-, value: 17}'}
