# @package _global_
# HyperGCN's table: the error of its three variants over the ten splits, and the clusterers
grids:
  - model=hypergcn_semi,hypergcn_semi_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation known=range(1,11)
  - model=hypergcn_semi,hypergcn_semi_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation known=range(1,11) model.mediators=false
  - model=hypergcn_semi,hypergcn_semi_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation known=range(1,11) model.fast=true
  - model=hypergcn,hypergcn_paper,hgnn,hypergraph_attention dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) oracle=true
