kind: Component
namePrefix: a-
