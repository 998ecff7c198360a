"""How a task's backends differ, and which line causes each difference."""
