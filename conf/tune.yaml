defaults:
  - config
  - _self_

trials: 30  # for each search; a larger number carries a stored search on
objective: modularity  # or conductance, silhouette; acc, nmi, ari and f1 mark the runs as label-selected
reruns: 5  # each winner runs on this many seeds that no trial had, and only these runs reach the leaderboard
report_on: []  # tune each model on all the datasets together, and run its winner on these in their place
