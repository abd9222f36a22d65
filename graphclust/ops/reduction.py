"""Features on a few dense axes, where distances mean something."""

from collections.abc import Sequence

from torch import Tensor

from graphclust.ops.dense import SOME_ROWS, Matrix, by_rows, matmul, scale_columns, scale_rows, some_rows, squared_norms
from graphclust.ops.relevance import relevance
from graphclust.ops.sparse import Sparse, inverse
from graphclust.ops.svd import principal_axes

WHITENING = 0.25  # a little keeps the first few axes from deciding every distance
FEW_DIMENSIONS = 8
DOMINANT, STEERED = 0.6, 0.75  # shares of the variance

# What `project` needs: `axes`, `mean`, `floor` and `scale`, and any of `idf`, `origin` and `relevance`.
type Projection = dict[str, Tensor]


def reduce(
    x: Matrix, components: int, counts: bool, columns: Sequence[tuple[int, bool]], steered: bool = False
) -> tuple[Tensor, Projection]:
    """`x` on its leading axes, centred, with rows of length about 1, and the projection that gives that.

    `counts` are weighted by TF-IDF. `columns` are those of `relevance`. In `steered` data the user gave weights.
    """
    if isinstance(x, Tensor) and len(x) > 2 * SOME_ROWS:  # a sample gives the same axes
        projection = reduce(some_rows(x), components, counts, columns, steered)[1]
        return project(x, projection), projection
    projection = {}
    if counts:
        projection["idf"] = idf(x)
    elif isinstance(x, Tensor):  # centring would fill a sparse matrix, whose mean goes after projecting
        projection["origin"] = x.mean(0)
    x = weighted(x, projection)
    if (weights := relevance(x, columns)).min() < 1:
        x, projection["relevance"] = scale_columns(x, weights), weights
    sizes, axes = principal_axes(x, components)
    if not counts and sizes[0] ** 2 > DOMINANT * sizes.square().sum():
        # One axis, such as the overall level in a survey, outweighs all others. So the data has few dimensions.
        # If the user made it so, later steps must not bring the others back.
        kept = 1 + int((sizes.square().cumsum(0) < STEERED * sizes.square().sum()).sum()) if steered else FEW_DIMENSIONS
        sizes, axes = sizes[:kept], axes[:, :kept]
    projection["axes"] = axes * inverse(sizes) ** WHITENING
    z = matmul(x, projection["axes"])
    projection["mean"] = z.mean(0)
    projection |= evenness(z.sub_(projection["mean"]))
    return even_rows(z, projection), projection


def project(x: Matrix, projection: Projection) -> Tensor:
    def projected(rows: Matrix) -> Tensor:
        rows = weighted(rows, projection)
        if "relevance" in projection:
            rows = scale_columns(rows, projection["relevance"])
        return even_rows(matmul(rows, projection["axes"]).sub_(projection["mean"]), projection)

    return by_rows(projected, x)


def idf(x: Matrix) -> Tensor:
    """The inverse document frequency of each column of flags or sparse counts."""
    holders = x.columns.bincount(minlength=x.shape[1]) if isinstance(x, Sparse) else x.sum(0)
    return ((1 + len(x)) / (1 + holders)).log() + 1


def weighted(x: Matrix, projection: Projection) -> Matrix:
    if "idf" in projection:
        x = scale_columns(x, projection["idf"])
        return scale_rows(x, inverse(squared_norms(x).sqrt()))
    return x.to_dense() - projection["origin"] if "origin" in projection else x


def evenness(x: Tensor, width: int | None = None) -> dict[str, Tensor]:
    """The `floor` and `scale` that bring centred rows towards length 1, with a mean squared length of 1.

    In many dimensions direction is the signal and length is noise. In a few, length tells clusters
    apart, so the evening fades out as `width` (x's own by default) falls.
    """
    squares = squared_norms(x)
    floor = squares.mean() * (FEW_DIMENSIONS / (width or x.shape[1])) ** 2
    return {"floor": floor, "scale": inverse((squares * inverse(squares + floor)).mean())}


def even_rows(x: Tensor, sizes: dict[str, Tensor]) -> Tensor:
    """Applies an `evenness`, in place."""
    return x.mul_((inverse(squared_norms(x) + sizes["floor"]) * sizes["scale"]).sqrt()[:, None])


def leading_axes(x: Tensor, rank: int) -> tuple[Tensor, Projection]:
    """Dense `x` on its `rank` leading axes, centred, with even rows, and the projection that gives that."""
    mean = x.mean(0)
    axes = (principal_axes(x, rank, mean) if len(x) <= 2 * SOME_ROWS else principal_axes(some_rows(x) - mean, rank))[1]
    z = matmul(x, axes, -mean @ axes)
    projection = {"axes": axes, "mean": mean @ axes} | evenness(z, x.shape[1])
    return even_rows(z, projection), projection
