"""Which keys a policy depends on, and how two configs differ at them."""
