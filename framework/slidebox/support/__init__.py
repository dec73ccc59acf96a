"""Plumbing that knows nothing of detection."""
