"""Ways to see a rollout. Each imports its libraries only when it is used."""
