# @package _global_
# AGCN without each fusion, with subsets of its scales, and with other kNN sizes
# Add model=agcn_paper for the authors' preset.
grids:
  - model=agcn dataset=acm,dblp,citeseer,usps seed=range(3) model.heterogeneity_fusion=true,false model.scale_fusion=true,false
  - model=agcn dataset=acm,dblp,citeseer,usps seed=range(3) model.scales=[5],[4,5],[3,4,5],[2,3,4,5]
  - model=agcn dataset=usps seed=range(3) model.n_neighbours=1,3,5,10
