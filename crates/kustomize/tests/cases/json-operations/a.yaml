{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {list: [1, 2, 3], a~b: {c/d: 1}}}
