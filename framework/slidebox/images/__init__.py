"""From what users call an image to pixels at any position and scale."""
