"""`Clusterer`, the registry, the training loop, and one file for each method."""
