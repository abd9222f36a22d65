# @package _global_
# CIAH with each kind of co-clustering, without saliency, and with more layers
# Add model=ciah_paper for the authors' preset.
grids:
  - model=ciah dataset=acm-interactions,imdb-interactions seed=range(3) model.co_clustering=swapped,own,embeddings
  - model=ciah dataset=acm-interactions,imdb-interactions seed=range(3) model.saliency_weight=0
  - model=ciah dataset=acm-interactions,imdb-interactions seed=range(3) model.layers=2,3
