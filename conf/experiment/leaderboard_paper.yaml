# @package _global_
# Each paper's preset on its paper's datasets, with the best epoch beside the final answer
grids:
  - model=agcn_paper dataset=acm,dblp,citeseer,usps seed=range(3) oracle=true
  - model=gcc_lda_paper dataset=cora,citeseer,amazon-photo,bat,eat,uat seed=range(3) oracle=true
  - model=hypergcn_paper,hgnn_paper,hypergraph_attention_paper,ahcka_paper,tricl_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation seed=range(3) oracle=true
  - model=hypergcn_semi,hypergcn_semi_paper dataset=cora-coauthorship,cora-cocitation,citeseer-cocitation known=range(1,11)
  - model=ciah_paper dataset=acm-interactions,imdb-interactions seed=range(3) oracle=true
  - model=ssgc_paper,ms2cag_paper,node2vec_paper,gae_paper,vgae_paper,dgi_paper,cca_ssg_paper,s3gc_paper,magi_paper,daegc_paper,dink_net_paper,mincut_paper,dmon_paper,ns4gc_paper dataset=cora,amazon-photo,coauthor-physics seed=range(3) oracle=true
  - model=scgc_paper,ccgc_paper,hsan_paper dataset=cora,citeseer,amazon-photo seed=range(3) oracle=true
  - model=dec_paper,sdcn_paper,dfcn_paper,dcrn_paper dataset=cora,citeseer,acm,dblp,amazon-photo seed=range(3) oracle=true
  - model=degree dataset=bat,eat,uat seed=range(3)
