dependencies:
- name: postgresql
  account: postgresql
  values:
    externalDatabase:
      host: "{{ .Shared.Host }}"
      port: "{{ .Shared.Port }}"
      database: "{{ .Account.Database }}"
      user: "{{ .Account.User }}"
      existingSecret: "{{ .Account.Secret }}"
