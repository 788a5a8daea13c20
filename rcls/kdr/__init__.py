"""Kernel dimension reduction: the estimator, its low-rank kernels and its optimiser."""
