"""The body of the Hydra plugin.

Every Hydra app on the machine imports `source` and `hooks`, so those two stay light and import the rest late.
"""
