"""Trained detectors: a scan and its stages, several of those as one, and loading them."""
