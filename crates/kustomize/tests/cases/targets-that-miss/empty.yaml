# Nothing for now.
