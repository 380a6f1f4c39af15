"""A plot that is told afresh on each frame what to show."""
