# The authors give only Cora's settings, which stand in graphclust/methods/gcc_lda.py. These are from their CONVERT.
name: gcc_lda_paper
per_dataset:
  bat: {hops: 7, n_components: 50, width: 50, learning_rate: 1.0e-3}
  eat: {hops: 10, n_components: 100, width: 100, learning_rate: 1.0e-7}
