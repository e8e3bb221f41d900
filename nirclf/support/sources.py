"""Where rows come from: a file, or a table that is already in memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, eq=False)
class InMemory:
    """A frame from pandas, polars or Arrow, a mapping of columns, or an array."""

    content: Any
    name: str  # what messages call it

    def __str__(self) -> str:
        return self.name


Source = Path | InMemory
