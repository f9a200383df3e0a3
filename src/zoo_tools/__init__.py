"""The zoo-ar command and the library calls behind it."""
