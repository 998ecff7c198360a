"""When two bodies differ, and when the difference is an error. docs/reference/models.md gives the reasons."""

LENGTH = 0.001
"""In m. Less is a file's rounding."""
ANGLE = 0.01
"""In rad."""
RELATIVE = 0.01
"""For masses, inertias and joint constants."""
SOLE = 0.005
"""In m. Collision shapes only approximate a foot."""

LENGTH_ERROR = 0.025
"""Up to this, a length only warns: revisions of one robot are a centimetre or two apart."""
ANGLE_ERROR = 0.05
"""That length, at the end of a leg of 0.5 m."""
