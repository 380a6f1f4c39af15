"""Strangeness measures and the TCMs built on them."""
