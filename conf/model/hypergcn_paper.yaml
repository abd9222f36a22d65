# The authors' settings for single datasets. The rest of the preset stands in graphclust/models/hypergraph_model.py.
name: hypergcn_paper
per_dataset:
  citeseer-cocitation: {hidden: [64]}
