# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/dink_net.py.
name: dink_net_paper
per_dataset:
  amazon-photo: {widths: [1024], pretrain_learning_rate: 1.0e-3, learning_rate: 1.0e-4, discrimination_weight: 2}
  coauthor-physics: {pretrain_learning_rate: 1.0e-3, learning_rate: 1.0e-4, epochs: 100, discrimination_weight: 1}
