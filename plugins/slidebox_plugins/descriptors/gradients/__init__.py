"""Orientation histograms, which the HOG family shares."""
