defaults:
  - config
  - _self_

trials: 30  # in all, so a larger number carries a study on
objective: modularity  # or conductance, silhouette; acc, nmi, ari and f1 mark the runs as label-selected
