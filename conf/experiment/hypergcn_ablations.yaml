# @package _global_
# HyperGCN as a clusterer: without mediators, with fixed pairs, with other layers, without each stage
# Add model=hypergcn_paper for the authors' preset.
grids:
  - model=hypergcn dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) model.mediators=true,false model.fast=false,true
  - model=hypergcn dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) model.layer=convolution,attention
  - model=hypergcn dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) model.pretrain_epochs=0
  - model=hypergcn dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) model.dec_weight=0
