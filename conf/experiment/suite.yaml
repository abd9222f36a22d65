# @package _global_
# The 51 datasets on which defaults are judged, with means by group, and wins and losses against a model
against: diffusion
grids:
  - model=auto,diffusion seed=range(3)
hydra:
  sweeper:
    params:
      dataset: cora,citeseer,pubmed,acm,dblp,wiki,amazon-photo,coauthor-cs,coauthor-physics,blogcatalog,facebook-pages,citeseer-full,uai2010,facebook-amherst,facebook-reed,osmfish,texas,wisconsin,football,email-eu-core,polblogs,lastfm-asia,hhar-knn,cora-coauthorship,cora-cocitation,citeseer-cocitation,zoo,mushroom,20news,ntu2012,dblp-coauthorship,query,contact-high-school,aminer,dblp-four-area,usps,pendigits,digits,coil20,orl,ecoli,letter,basehock,classic3,mouse-bladder,cora-text,m10-text,stackoverflow,reuters-r8,acm-interactions,imdb-interactions
