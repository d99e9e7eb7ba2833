apiVersion: example.com/v1
kind: Widget
metadata:
  name: plain
  annotations: {number: 1.10, flag: true, none: null, empty: "", config.kubernetes.io/index: "1"}
  labels: {}
spec:
  words: [yes, off, ~, 0644, 0o17, 0x1F, 1_000, 1e3, 1.0, .5, 18446744073709551615, "22:22", 1e21, True]
  dates:
  - 2001-1-2
  - 2001-12-14T21:59:43.10-05:00
  - 2001-12-14 21:59:43
  tagged: [!!str 1, !!int "2", !!float 3, !!binary aGk=, !other x]
  in-brackets: {a: , b: 1}
  nothing:
  folded: >
    a
    b

    c
      indented
    d
  kept: >+
    a

  starts-indented: >2
      a
    b

    c
  long: one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  symbols: "<a> & \U0001F600 \u00e9\t"
  shared: &shared {a: 1, b: 2}
  merged: {a: 0, <<: [*shared, {b: 3, c: 4}]}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: patched}
spec:
  quoted: "80"
  bare: 80
  dropped:
  kept: null
  list:
  - nothing:
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: operated}
spec:
  folded: >
    a
      b
