"""Short ways in, for those who need less than a whole plugin or a whole detector."""
