# The authors' settings for single datasets. The rest of the preset stands in graphclust/methods/agcn.py.
name: agcn_paper
per_dataset:
  citeseer: {learning_rate: 1.0e-4}
  usps: {lambda1: 1000, lambda2: 1000}
