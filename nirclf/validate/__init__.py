"""Splits, the fold loop, and the figures that say how good predictions are."""
