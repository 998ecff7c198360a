"""YAML files: their values, where their keys stand, and edits that are not saved yet."""
