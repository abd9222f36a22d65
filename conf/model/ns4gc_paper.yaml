# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/ns4gc.py.
name: ns4gc_paper
per_dataset:
  amazon-photo: {feature_dropout: 0, edge_dropout: 0.8}
  coauthor-physics: {feature_dropout: 0, edge_dropout: 0.8, threshold: 0.2, epochs: 50, batch_size: 18000}
