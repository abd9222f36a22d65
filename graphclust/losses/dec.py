"""Deep embedded clustering (Xie, Girshick, Farhadi 2016), in log space and float32."""

import torch
from torch import Tensor, nn

from graphclust.docstrings import sharing
from graphclust.ops.dense import log_softmax_rows
from graphclust.ops.kmeans import cluster_means, kmeans, squared_distances


def soft_assignment(embedding: Tensor, centres: Tensor, nu: float = 1.0) -> Tensor:
    """Gives DEC's soft assignments Q, where q_ij is in proportion to (1 + |h_i − μ_j|² / ν)^(−(ν+1)/2).

    Parameters
    ----------
    embedding : Tensor of shape (n_items, width)
        The items' vectors h.
    centres : Tensor of shape (k, width)
        The centres μ.
    nu : float
        The kernel's degrees of freedom ν.

    Returns
    -------
    Tensor of shape (n_items, k)
        The logarithm of Q.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.dec import soft_assignment
    >>> soft_assignment(torch.zeros(1, 2), torch.eye(2)).exp()
    tensor([[0.5000, 0.5000]])
    """
    return log_softmax_rows((squared_distances(embedding, centres) / nu).log1p() * (-(nu + 1) / 2))


def target_distribution(log_q: Tensor) -> Tensor:
    """Gives DEC's target P, a sharper Q, where p_ij is in proportion to q_ij² / Σ_i q_ij.

    Parameters
    ----------
    log_q : Tensor of shape (n_items, k)
        The logarithm of the soft assignments.

    Returns
    -------
    Tensor of shape (n_items, k)
        The logarithm of P. It carries no gradient.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.dec import target_distribution
    >>> target_distribution(torch.tensor([[0.75, 0.25], [0.25, 0.75]]).log()).exp()[0]
    tensor([0.9000, 0.1000])
    """
    log_q = log_q.detach()
    return log_softmax_rows(2 * log_q - log_q.logsumexp(0))


@sharing(target_distribution.__doc__)
def kl_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Gives KL(P‖Q), which is the DEC loss.

    Parameters
    ----------
    log_p : Tensor of shape (n_items, k)
        The logarithm of the target.

    Returns
    -------
    Tensor
        The mean over the items.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.dec import kl_divergence
    >>> even = torch.full((3, 2), 0.5).log()
    >>> kl_divergence(even, even)
    tensor(0.)
    """
    return (log_p.exp() * (log_p - log_q)).sum() / len(log_p)


@sharing(soft_assignment.__doc__)
class DEC(nn.Module):
    """A layer of learned cluster centres. Calling it on an embedding gives its `soft_assignment`.

    Parameters
    ----------
    k : int
        The number of clusters.
    width : int
        The width of the embedding.

    Attributes
    ----------
    centres : Parameter of shape (k, width)
        The centres. `start(embedding)` puts them where k-means does.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.dec import DEC, kl_divergence, target_distribution
    >>> dec, embedding = DEC(k=3, width=8), torch.randn(100, 8)
    >>> dec.start(embedding)
    >>> log_q = dec(embedding)
    >>> kl_divergence(target_distribution(log_q), log_q).backward()
    """

    def __init__(self, k: int, width: int, nu: float = 1.0) -> None:
        super().__init__()
        self.nu = nu
        self.centres = nn.Parameter(nn.init.xavier_normal_(torch.empty(k, width)))

    @torch.no_grad()
    def start(self, embedding: Tensor, restarts: int = 20, squared: bool = True) -> None:
        """Puts the centres where k-means does."""
        self.centres.copy_(kmeans(embedding, len(self.centres), restarts, squared=squared))

    @torch.no_grad()
    def start_at(self, embedding: Tensor, log_p: Tensor) -> None:
        """Puts each centre at the mean of its cluster in a target."""
        self.centres.copy_(cluster_means(embedding, log_p))

    def forward(self, embedding: Tensor) -> Tensor:
        return soft_assignment(embedding, self.centres, self.nu)
