resources: [a.yaml]
sortOptions:
  order: legacy
  legacySortOptions: {orderFirst: [Service], orderLast: [Namespace, ConfigMap]}
