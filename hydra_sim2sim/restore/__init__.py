"""Judge each difference between a run and a target, then restore it, warn or refuse."""
