# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/node2vec.py.
name: node2vec_paper
per_dataset:
  amazon-photo: {starts_per_step: 256}
  coauthor-physics: {starts_per_step: 512}
