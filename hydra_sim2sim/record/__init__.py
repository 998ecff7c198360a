"""Write a run's sidecar."""
