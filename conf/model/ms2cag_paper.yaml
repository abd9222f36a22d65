# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/ms2cag.py.
name: ms2cag_paper
per_dataset:
  amazon-photo: {hops: 4, decay: 1.5, steps: 50}
  coauthor-physics: {hops: 50, steps: 50}
  citeseer: {hops: 40, decay: 0.8, resolution: 0.9}
  acm: {hops: 15, decay: 0.8, steps: 50}
  dblp: {hops: 10, decay: 0.9, steps: 50}
