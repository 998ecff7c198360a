"""One reader for each format. Each states what the format means to its runner, and not only what a file holds."""
