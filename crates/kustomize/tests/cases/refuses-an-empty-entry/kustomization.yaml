components:
-
