"""The `sim2sim-diff` command."""
