"""Numbers read off a trace at a significance level and a playhead."""
