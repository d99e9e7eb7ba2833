generatorOptions:
  labels: {a: shared, b: shared}
configMapGenerator:
- name: files
  files: [text.txt, renamed=text.txt, bytes.bin]
  env: a.env
  literals: ['quoted="x"', a=b=c, empty=]
  options:
    labels: {a: own}
    annotations: {note: "1"}
- name: empty
secretGenerator:
- {name: tls, type: kubernetes.io/tls, namespace: x, files: [tls.crt=text.txt]}
- name: empty
