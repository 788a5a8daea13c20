"""What makes fits fast and safe: partitions, whitening, moments, solves and paths."""
