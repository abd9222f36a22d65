# @package _global_
# AGCN's table: both presets and their baselines on the paper's datasets
grids:
  - model=kmeans,dec,sdcn,agcn,agcn_paper dataset=acm,dblp,citeseer,usps seed=range(3) oracle=true
