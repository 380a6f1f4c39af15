"""The Tuning tab's banner and panels."""
