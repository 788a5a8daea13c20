"""Loading somebody's estimator, model or claim."""
