nameReference:
- kind: Service
  fieldSpecs: [{kind: Widget, path: spec/backends}]
namespace: [{kind: Widget, path: spec/home, create: true}]
images: [{kind: Widget, path: spec/runs}]
varReference: [{kind: Widget, path: spec/texts}]
