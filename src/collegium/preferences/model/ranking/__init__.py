"""One order of the items from any comparisons: its likelihood, its sampler and its checks."""
