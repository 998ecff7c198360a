"""Find and fix drift between the backend files of a Hydra config tree. The command is `layering-lint`."""
