# @package _global_
# AGCN's table: both presets and their baselines on the paper's datasets
grids:
  - model=kmeans,dec_paper,sdcn_paper,agcn_paper,diffusion,dec,sdcn,agcn dataset=acm,dblp,citeseer,usps seed=range(3) oracle=true
