"""A robot's joints and masses in a form that no file format or choice of frames affects, and how two of them differ."""
