# The published settings for single datasets. The rest of the preset, which is cora-cocitation's, stands in graphclust/methods/tricl.py.
name: tricl_paper
per_dataset:
  citeseer-cocitation: {temperature: 1, group_temperature: 1, membership_temperature: 0.8, membership_weight: 2, epochs: 500, learning_rate: 5.0e-5}
  cora-coauthorship: {feature_dropout: 0.3, membership_dropout: 0.2, temperature: 0.6, membership_temperature: 0.6, group_weight: 0.5, membership_weight: 0.5, epochs: 800, learning_rate: 1.0e-4}
