"""Which panels go where.

`layout` defines a tab, a page and a place. Each other module is one tab, and lists its pages in `TAB`.
"""
