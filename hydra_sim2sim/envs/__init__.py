"""Check and record a live env of UniLab, mjlab or Isaac Lab, with one call each."""
