"""One module for each way in which a run's config is saved."""
