"""Bundled models, named by the entry points of the group `slidebox.models`."""
