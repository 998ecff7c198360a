"""The options that edit files: `--fix` and `--add-waivers`."""
