"""Small convolutional networks that are learned from scratch. Only their training needs PyTorch."""
