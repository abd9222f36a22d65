# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/gae.py.
name: vgae_paper
per_dataset:
  amazon-photo: {widths: [256]}
  coauthor-physics: {widths: [128], epochs: 50}
