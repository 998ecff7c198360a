"""Check a policy against the run that trained it, roll it out, and film it."""
