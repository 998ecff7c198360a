"""Each env's model: how it is stored, which fields may vary, and what a step may leave out."""
