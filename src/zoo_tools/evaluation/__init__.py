"""`zoo-ar evaluate`: how well animals are found, followed and named, and their actions read."""
