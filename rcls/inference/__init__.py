"""What the data say about the dimension of the index space."""
