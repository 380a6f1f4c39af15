"""The commands `run`, `sweep` and `figure`, and the one that opens the window."""
