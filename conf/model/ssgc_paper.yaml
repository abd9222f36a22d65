# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/ssgc.py.
name: ssgc_paper
per_dataset:
  coauthor-physics: {hops: 20}
