# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/mincut.py.
name: mincut_paper
per_dataset:
  amazon-photo: {widths: [64, 64], batch_norm: true}
  coauthor-physics: {widths: [32, 32]}
