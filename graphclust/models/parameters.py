"""The annotations that a model's parameters take. `fit` checks each value against its own."""

from graphclust.parameters import Chance, Count, Positive, Rate, Share, Size, Weight

__all__ = ["Chance", "Count", "Positive", "Rate", "Share", "Size", "Weight"]
