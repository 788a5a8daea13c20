"""Real data: the published sets, a user's table, and the prediction protocol."""
