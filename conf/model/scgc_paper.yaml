# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/scgc.py.
name: scgc_paper
per_dataset:
  citeseer: {hops: 2, learning_rate: 5.0e-5}
  amazon-photo: {hops: 5, learning_rate: 1.0e-5}
