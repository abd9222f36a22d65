# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/dgi.py.
name: dgi_paper
per_dataset:
  coauthor-physics: {widths: [512, 512]}
