"""The parameters that mean the same in several stages or models. A class's own docstring may say otherwise."""

VOCABULARY = """
Parameters
----------
n_components
    The number of axes to which the features are reduced.
trust
    Which part of the data to cluster by. "auto" leaves out the links or the features if they are noise. "structure" is
    the links alone.
n_neighbours
    The number of nearest neighbours that each item is linked to, where a graph is made from the features.
restart
    The chance that a step of the diffusion returns to the item itself. A lower one smooths more.
similarity_share
    The share of the diffusion's steps that go to an item with similar features, and not along a link. None sets it from
    how many items have few or no links.
axes_per_cluster
    The number of leading axes of the diffused features that are kept, for each cluster.
sharpen
    Whether to damp the directions in which items differ most from their neighbours.
separate
    Whether to draw each cluster's items together, if the data has exactly k clearly separate clusters.
identity_start
    Whether the network starts by keeping its input's distances, and not at random.
epochs
    The number of training epochs.
learning_rate
    Adam's learning rate.
weight_decay
    Adam's penalty on the size of the weights.
width
    The width of the embedding.
widths
    The widths of the network's layers. The last is that of the embedding.
temperature
    The temperature of the contrastive loss. A lower one stresses the most similar pairs.
negatives
    The number of sampled nodes that each node is pushed away from. None takes all.
agreeing_share
    The share of the walks' ends that a node is drawn towards: those whose features are most like its own.
nu
    The degrees of freedom of the Student kernel, which turns distances to the centres into soft assignments.
squared_distances
    Whether k-means picks its first centres and its best restart by squared distances, as is usual. The PyAGC
    library uses plain ones.
dec_weight
    The weight of the DEC loss, which draws the items towards their clusters' centres.
refresh_every
    The number of epochs after which the target clustering is made again.
confident_share
    The share of the nodes, nearest to their centres, whose clusters are trusted.
consensus
    Whether the target clustering is a consensus of many cheap clusterings of the input and the embedding. If not, it is
    DEC's: the network's own assignments, sharpened.
pretrain_epochs
    The number of epochs of pretraining, before clusters are used.
pretrain_learning_rate
    Adam's learning rate in pretraining.
feature_dropout
    The share of the feature columns that each random view hides.
edge_dropout
    The share of the edges that each random view drops.
walks
    The number of random walks from each node.
walk_steps
    The number of steps in a walk.
walk_length
    The number of nodes on a walk, with its start.
"""
