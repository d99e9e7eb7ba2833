apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.controller.example.org
spec:
  group: controller.example.org
  names: {kind: Site, plural: sites}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [pages]
            properties:
              pages: {type: object, additionalProperties: {type: string}}
          status:
            type: object
            properties:
              inventory:
                type: array
                items: {type: object, additionalProperties: {type: string}}
              error: {type: string}
