"""Configs as plain data: keys, references, and the files that hold them."""
