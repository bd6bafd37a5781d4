"""Frozen results, a file for each."""
