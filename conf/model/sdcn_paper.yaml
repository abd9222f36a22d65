# The published settings for single datasets. The rest of the preset stands in graphclust/methods/sdcn.py.
name: sdcn_paper
per_dataset:
  citeseer: {learning_rate: 1.0e-4}
