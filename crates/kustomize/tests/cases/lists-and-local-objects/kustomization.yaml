resources: [a.yaml, b.json]
sortOptions: {order: fifo}
