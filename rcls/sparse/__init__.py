"""Estimators for more columns than rows, of which few matter."""
