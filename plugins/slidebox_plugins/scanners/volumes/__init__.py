"""The parts of the sliding box."""
