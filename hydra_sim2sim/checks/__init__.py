"""Checks on the live env and policy, for what no config shows."""
