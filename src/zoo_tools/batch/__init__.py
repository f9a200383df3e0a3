"""`analyze` over many inputs: who does the work, where results go, and what can be skipped."""
