"""Panels: each draws one picture from a view."""
