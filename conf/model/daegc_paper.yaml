# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/daegc.py.
name: daegc_paper
per_dataset:
  amazon-photo: {widths: [256]}
  coauthor-physics: {widths: [256, 256], pretrain_epochs: 50, epochs: 50}
