# @package _global_
# Every default preset and baseline on the suite
defaults:
  - suite
  - _self_
grids:
  - model=agcn,auto,ciah,diffusion,gcc_lda,hypergcn seed=range(3)
  - model=agcn,ahcka,auto,cca_ssg,ccgc,ciah,daegc,dcrn,dec,degree,dfcn,dgi,diffusion,dink_net,dmon,gae,gcc_lda,hgnn,hsan,hypergcn,hypergraph_attention,kmeans,leiden,magi,mincut,ms2cag,node2vec,ns4gc,s3gc,scgc,sdcn,spectral,ssgc,tricl,vgae seed=0
