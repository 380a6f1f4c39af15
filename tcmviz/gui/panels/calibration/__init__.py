"""The panels of the Calibration tab."""
