resources: [shop.yaml]
configMapGenerator:
- name: settings
  envs: [settings.env]
