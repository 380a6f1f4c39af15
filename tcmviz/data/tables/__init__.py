"""Reading the user's own tables and arrays."""
