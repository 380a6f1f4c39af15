"""Plumbing that knows nothing of the subject: arrays, files, caches, compiling, limits and progress."""
