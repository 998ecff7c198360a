"""An app's config files: its search path, task folders, `base.yaml` and `layering.toml`."""
