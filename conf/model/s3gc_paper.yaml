# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/s3gc.py.
name: s3gc_paper
per_dataset:
  amazon-photo: {hops: 2, walk_length: 5}
  coauthor-physics: {hops: 2, walk_length: 5, epochs: 50}
