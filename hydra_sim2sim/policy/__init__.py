"""What a policy expects of its env, and the comparison of two such descriptions."""
