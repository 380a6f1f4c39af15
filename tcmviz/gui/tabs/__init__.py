"""Tabs: which panels go where."""
