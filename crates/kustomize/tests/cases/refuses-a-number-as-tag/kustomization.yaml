images:
- name: web
  newTag: 1.10
