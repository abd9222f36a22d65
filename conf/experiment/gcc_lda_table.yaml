# @package _global_
# GCC-LDA's table: both presets and their baselines on the paper's datasets
grids:
  - model=kmeans,degree,ns4gc_paper,gcc_lda_paper,diffusion,sdcn,ns4gc,gcc_lda dataset=cora,citeseer,amazon-photo,bat,eat,uat seed=range(3) oracle=true
