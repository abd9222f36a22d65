"""The constants of `auto` and of the decisions that every model shares. docs/auto.md shows what each rule is worth."""

# How to read links
IN_CYCLES = 0.05  # with fewer of the nodes on a cycle, edges may just have been listed from their earlier end
LAYERS = 8  # unless no path is longer than this
READING_PIECES = 50
COMMUNAL = 0.9  # of what the links tell, the share that must remain without their directions and opposites
LEAST_TOLD = 0.1  # nats for each node; less than this is no reason to read them otherwise

# What to trust
SIGNIFICANT, CERTAIN = 4.0, 25.0  # standard deviations of chance, by which neighbours' features correlate
STRUCTURED = 1.1  # the links' second eigenvalue over a rewired copy's
RELATED = 1.05  # the features' first singular value over a shuffled copy's
WORDS_RELATED = 1.02  # the same for the median of a text's leading ones
GAIN = 2.0  # over √n: by how much k-means must do better than on a Gaussian
AMPLE_SUPPORT, ABUNDANT_SUPPORT = 0.5, 6.0  # that correlation times the mean degree
SHALLOWEST_RESTART = 0.4

# Clusters beyond doubt
SMALLEST = 4  # items; fewer make no cluster
VALLEY, VALLEY_SIGNIFICANCE = 0.35, 3.0  # the density between two clusters over theirs; standard deviations
BRIDGE = 2.0  # fewer pairs of mutual neighbours than this do not join two clusters
LEAKY = 0.35  # a cluster with more of its links outside is not beyond doubt
UNEVEN_LEVELS = 4  # among categories, parts this many times smaller than the largest are just rare combinations
STRAYS = 0.1  # nor are clusters of links that leave more of the items out
MISPLACED = 0.05  # the most items that features may move across the borders of links
REPRODUCED = 0.95  # the ARI between two searches

# Choosing k
REPEATABLE = 0.6  # the ARI between two runs of Leiden, above which its communities are not arbitrary
WALK = 8  # the steps after which stability is measured
FINER, FINER_UP_TO = 0.1, 24  # agreement falls with k whatever the data, until clusters are mere neighbourhoods
FINER_WORDS = 0.3  # beyond that, among texts: each rare word makes a neighbourhood that walks stay in
FURTHER = 20  # the search goes this far beyond twice the best k
CONTENDERS, REPEATS = 6, 3  # so many of the best k are each tried so often
AGREED = 0.8  # the mean ARI between views
MODULARITY_KEPT = 0.95  # of Leiden's, when its communities are joined
K_KEPT = 0.8  # of the best k's evidence, which an earlier run's k needs to stay

# Candidates
VIEWS = ("diffused", "smooth", "learned", "both graphs", "eigenvectors")
WHITENED = True  # whether each view also counts on k axes of one size
# For each view: the pieces as a multiple of k, and whether they are joined by the cut or by average linkage.
CUTS = (*[(1, False)] * 3, *[(1.25, True)] * 2, (2, False), *[(3, False)] * 2, (3, True))
ALL_CUTS_UP_TO = 100  # clusters. With more, fewer cuts are made, so that time stays linear in k
RESOLUTIONS = (0.5, 1.0, 2.0)  # of Leiden
RESOLUTIONS_ALONE, LEIDEN_ALONE = (0.5, 0.71, 1.0, 1.41, 2.0), 4  # with only links; how often each candidate counts
BLOCKS = 3  # clear communities, unless they are far fewer than k, count as this many resolutions
VIEWS_UP_TO = 200_000  # nodes. Among more, eigenvectors take far longer than they are worth
FEW_COLUMNS = 16  # beside fewer, links that have communities count as they do alone
EARLIER = 0.5  # the previous run's clusters count as this share of all other candidates
SAMPLE = 50_000  # items in a consensus; with features, a discriminant places the rest

# Consensus
ENTROPY_SCALE = 0.3  # a candidate's cluster weighs exp(−H / this), for H bits of disagreement on it
PIECES = 4  # for each cluster, before average linkage
SLIVER = 0.05  # of the mean size; smaller clusters join others
OWN_VOTE = 0.5  # what the consensus itself counts for, beside all candidates' votes
DISCRIMINANT_SHARE = 0.7  # of the final say, beside the candidates' votes
SHRINKAGE = 1.0  # of the discriminant's covariance
