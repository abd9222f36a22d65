# The published settings for single datasets. The rest of the preset stands in graphclust/methods/dcrn.py.
name: dcrn_paper
per_dataset:
  acm: {learning_rate: 5.0e-5, code_weight: 0.01, graph_code_weight: 10}
  dblp: {n_components: 50, code_weight: 0.01, graph_code_weight: 10}
  citeseer: {learning_rate: 1.0e-5}
  amazon-photo: {learning_rate: 1.0e-3}
