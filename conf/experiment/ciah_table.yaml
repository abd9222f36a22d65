# @package _global_
# CIAH's table: both presets and their baselines on the interaction datasets
grids:
  - model=kmeans,diffusion,hypergcn,ciah,ciah_paper dataset=acm-interactions,imdb-interactions seed=range(3) oracle=true
