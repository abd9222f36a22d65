# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/magi.py.
name: magi_paper
per_dataset:
  amazon-photo: {widths: [64], walk_steps: 3, temperature: 0.5, epochs: 500}
  coauthor-physics: {walk_steps: 4, temperature: 0.7, walks: 20, epochs: 100, batch_size: 8192}
  acm: {widths: [512, 512], walk_steps: 3, temperature: 0.5}
  dblp: {widths: [256, 256], walk_steps: 3, temperature: 0.5}
  citeseer: {widths: [512, 512], walk_steps: 3, temperature: 0.9, learning_rate: 1.0e-4, weight_decay: 5.0e-4}
