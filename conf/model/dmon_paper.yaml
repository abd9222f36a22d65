# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/dmon.py.
name: dmon_paper
per_dataset:
  amazon-photo: {widths: [64, 64], batch_norm: true, dropout: 0}
  coauthor-physics: {widths: [32, 32]}
