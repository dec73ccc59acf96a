"""What the stages share that cut each box out, stretch it to a square, and describe that."""
