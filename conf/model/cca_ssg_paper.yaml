# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/cca_ssg.py.
name: cca_ssg_paper
per_dataset:
  amazon-photo: {feature_dropout: 0.2, edge_dropout: 0.3}
  coauthor-physics: {feature_dropout: 0.5, edge_dropout: 0.5, widths: [256, 256], epochs: 5}
