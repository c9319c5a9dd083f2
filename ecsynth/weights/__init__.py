"""Training the weights that programs hold, searching for such programs, and drawing them."""
