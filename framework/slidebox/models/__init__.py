"""The model file: a zip of JSON and `.npy` arrays. docs/models.md gives the format."""
