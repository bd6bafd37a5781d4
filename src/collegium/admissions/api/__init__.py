"""The verbs: read, compute, and return a result."""
