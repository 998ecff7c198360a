"""The config of the job at hand, and the options that its command gives us."""
