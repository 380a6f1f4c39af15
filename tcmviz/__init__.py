"""A visualizer for the Transductive Confidence Machine."""
