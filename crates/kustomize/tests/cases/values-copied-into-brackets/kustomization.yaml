resources: [a.yaml]
replacements:
- source: {kind: Widget, fieldPath: empty}
  targets: [{select: {kind: Widget}, fieldPaths: [block.empty, brackets.inner.empty], options: {create: true}}]
- source: {kind: Widget, fieldPath: values}
  targets: [{select: {kind: Widget}, fieldPaths: [block.values, brackets.values], options: {create: true}}]
