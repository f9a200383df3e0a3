"""Training the thesis's models, and repeating its experiments."""
