{apiVersion: v1, kind: Service, metadata: {name: db}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  compact.json: '{"z": 1, "db": {"host": "x"}}'
  indented.json: |
    {
        "db": {"host": "x", "ports": [1, 2]}
    }
  config.yaml: |
    # The database
    db:
        host: "x" # replaced
        tags: [a,   b]

    servers:
      - name: a
        # Not this one
        host: 'x'
      - name: b
        host: x
    script: |
      echo a
