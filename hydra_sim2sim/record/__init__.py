"""Write a job's record."""
