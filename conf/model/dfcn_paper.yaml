# The published settings for single datasets. The rest of the preset stands in graphclust/methods/dfcn.py.
name: dfcn_paper
per_dataset:
  acm: {learning_rate: 5.0e-5}
  dblp: {n_components: 50}
