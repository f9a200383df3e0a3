"""The node that records the graph into a bag."""
