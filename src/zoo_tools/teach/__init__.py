"""`zoo-ar teach`: a new species or action from a few examples, without the training data."""
