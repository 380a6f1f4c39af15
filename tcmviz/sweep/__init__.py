"""Comparing values of K, or teachers, over many paired seeds."""
