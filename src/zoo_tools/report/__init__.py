"""What `analyze` writes about one input: tables, exports and the page."""
