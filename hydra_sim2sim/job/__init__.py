"""The config of the job at hand, and the options that its command gives us."""

NODE = "sim2sim"
"""The key of a config that holds our options."""
