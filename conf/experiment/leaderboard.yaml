# @package _global_
# Every default preset and baseline on graphs, vectors, hypergraphs and interactions
grids:
  - >-
    model=auto,agcn,gcc_lda,hypergcn,hgnn,hypergraph_attention,ciah,kmeans,diffusion,spectral,leiden,dec,sdcn,dmon,ns4gc
    dataset=cora,citeseer,acm,dblp,amazon-photo,usps,cora-coauthorship,citeseer-cocitation,acm-interactions,imdb-interactions
    seed=range(5)
