- source: {kind: Service}
  targets:
  - select: {kind: ConfigMap}
    fieldPaths:
    - data.compact\.json.db.host
    - data.[indented.json].db.host
    - data.config\.yaml.db.host
    - data.config\.yaml.servers.[name=b].host
    - data.config\.yaml.extra.host
    options: {create: true}
