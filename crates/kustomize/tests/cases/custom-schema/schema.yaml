paths:
  /apis/example.com/v1/widgets:
    get:
      x-kubernetes-group-version-kind: {group: example.com, version: v1, kind: Widget}
definitions:
  Part: {type: object}
  Widget:
    x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Widget}]
    properties:
      parts:
        type: array
        items: {$ref: "#/definitions/Part"}
        x-kubernetes-patch-strategy: merge
        x-kubernetes-patch-merge-key: id
