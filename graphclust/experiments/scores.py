"""The scores that a run records, for those who name them without computing them."""

WITH_LABELS = ("acc", "nmi", "ari", "f1")
LABEL_FREE = ("modularity", "conductance", "silhouette")
# 1 where higher is better, -1 where lower is.
DIRECTION = dict.fromkeys(WITH_LABELS + LABEL_FREE, 1) | {"conductance": -1}
