"""What evaluation protocols share."""
