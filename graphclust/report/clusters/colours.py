"""Each cluster's colour, which is the same on the page, in the plots and in a graph file."""

from colorsys import hls_to_rgb

# Matplotlib's tab10, which readers know.
_FIRST = ("1f77b4", "ff7f0e", "2ca02c", "d62728", "9467bd", "8c564b", "e377c2", "7f7f7f", "bcbd22", "17becf")
_GOLDEN = 0.618034  # a step round the hues that never comes back


def colour(cluster: int) -> str:
    if cluster < len(_FIRST):
        return f"#{_FIRST[cluster]}"
    parts = hls_to_rgb(cluster * _GOLDEN % 1, (0.3, 0.68, 0.48)[cluster % 3], 0.6)
    return f"#{bytes(round(255 * part) for part in parts).hex()}"
