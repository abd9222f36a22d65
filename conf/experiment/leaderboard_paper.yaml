# @package _global_
# Each paper's preset on its paper's datasets, with the best epoch beside the final answer
grids:
  - model=agcn_paper dataset=acm,dblp,citeseer,usps seed=range(3) oracle=true
  - model=gcc_lda_paper dataset=cora,citeseer,amazon-photo,bat,eat,uat seed=range(3) oracle=true
  - model=hypergcn_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) oracle=true
  - model=hypergcn_semi,hypergcn_semi_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation known=range(1,11)
  - model=ciah_paper dataset=acm-interactions,imdb-interactions seed=range(3) oracle=true
