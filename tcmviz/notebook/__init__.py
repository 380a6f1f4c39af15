"""Traces and studies in a notebook. Their own methods call up to this layer, and import it only then."""
