"""Experiment specs: their shape, their checking and their files."""
