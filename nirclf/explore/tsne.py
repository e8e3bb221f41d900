"""t-SNE maps, by scikit-learn."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout

import numpy as np
from sklearn.manifold import TSNE

from nirclf.support.arrays import Floats

ITERATIONS = 750  # enough from a PCA start with the learning rate scaled to the rows


class _Log(io.StringIO):
    """scikit-learn tells of its progress only by printing."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        super().__init__()
        self.advance = advance

    def write(self, text: str) -> int:
        """Pass on the iteration that a printed line names."""
        if match := re.search(r"Iteration (\d+)", text):
            self.advance(int(match[1]))
        return len(text)


def embed(x: Floats, perplexity: float, seed: int, advance: Callable[[int], None]) -> Floats:
    """Two coordinates for each row. `advance` is told how many iterations are done."""
    start = "pca" if x.shape[1] > 1 else "random"
    tsne = TSNE(
        perplexity=perplexity, max_iter=ITERATIONS, init=start, random_state=seed, verbose=2
    )
    with redirect_stdout(_Log(advance)):
        return np.asarray(tsne.fit_transform(x), np.float64)
