"""Find config roots, and compose each backend as Hydra would."""
