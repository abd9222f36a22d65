# The published settings for single datasets. The rest of the preset, which is Cora's, stands in graphclust/methods/hsan.py.
name: hsan_paper
per_dataset:
  citeseer: {sigmoid: true, confident_share: 0.3, focus: 2}
  amazon-photo: {features: raw, n_components: 128, hops: 3, width: 500, structure_width: 500, focus: 3, learning_rate: 1.0e-5}
