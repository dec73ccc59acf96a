"""Calibrated cameras, their files, and the geometry of several views."""
