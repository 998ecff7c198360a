"""Roll out the policy of a run or a bundle, measure how it walks, and film it."""
