"""Numbers, label names and experiments as they are written for the user."""
