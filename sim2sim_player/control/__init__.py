"""What runs on a robot's computer: observation terms, their history, the network and its actions."""
