"""The panels of the Calibration tab, with a module for each page and `verdict` for the banner above them.

Start with `base.AuditPanel`, which waits for the run's statistics and passes them to a panel as an `Audit`.
"""
