"""The verb: read, compute, and return a result."""
