"""“Why this region?”: from the neighbours to the p-value, with the real numbers."""
