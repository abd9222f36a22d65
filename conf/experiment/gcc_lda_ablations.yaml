# @package _global_
# GCC-LDA with each augmenter, without each refinement, and without the loss that keeps the views apart
# Add model=gcc_lda_paper for the authors' preset.
grids:
  - model=gcc_lda dataset=cora,citeseer,amazon-photo,bat,eat,uat seed=range(3) model.structure_augmenter=attention,mlp,gcn model.attribute_augmenter=mlp,attention
  - model=gcc_lda dataset=cora,citeseer,amazon-photo,bat,eat,uat seed=range(3) model.similarity_refinement=true,false model.pseudo_label_refinement=true,false
  - model=gcc_lda dataset=cora,citeseer,amazon-photo,bat,eat,uat seed=range(3) model.adversarial_weight=0
