"""Values that need no sampling: population moments, bounds, norms and operators."""
