"""The cascade of Viola and Jones (2001), on Haar-like features or on LBP codes of blocks."""
