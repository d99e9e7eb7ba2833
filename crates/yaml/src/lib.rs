//! YAML and JSON as kubectl reads and writes them, with the position of every field.
