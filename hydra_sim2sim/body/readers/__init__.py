"""Read a body from a MuJoCo model, an MJCF file or a URDF file."""
