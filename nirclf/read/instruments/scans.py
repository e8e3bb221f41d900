"""What the reader of an instrument's file returns.

Each reader is a module with `read(source: str, path: Path) -> Scans`. It calls the file `source`
in its messages, and raises `InputError` for a file that it cannot read rightly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nirclf.data.quantity import Quantity
from nirclf.support.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Scans:
    """The spectra of one file, as they are stored there, on one axis."""

    values: Floats  # (spectra, points)
    positions: Floats | None  # of each point, rising or falling; None if the file has no axis
    unit: str = ""  # nm, cm-1 or um; empty if the file states none
    quantity: Quantity = Quantity.UNSTATED
    names: Sequence[str] = ()  # of each spectrum, if the file has several and names them
    columns: dict[str, Sequence[str] | Floats] = field(default_factory=dict)  # such as classes
    is_counted: bool = True  # False if the format has no count of points to show a lost end
    notes: Sequence[str] = ()  # what the user should know of how it was read
