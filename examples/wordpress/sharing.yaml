dependencies:
- name: mariadb
  images: [{repository: bitnami/mariadb, version: ">=10.6"}]
  values:
    externalDatabase:
      host: "{{ .Shared.Host }}"
      port: "{{ .Shared.Port }}"
      existingSecret: "{{ .Shared.Secret }}"
    wordpressTablePrefix: "{{ .Release.Name | snakecase }}_"
