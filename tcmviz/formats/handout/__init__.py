"""A lesson as one web page."""
