apiVersion: example.com/v1
kind: Widget
metadata:
  name: a
empty: ""
values:
  nothing:
  time: 2001-01-02T01:02:03.000Z
  folded: >
    a
      b
block:
  a: 1
brackets: {}
