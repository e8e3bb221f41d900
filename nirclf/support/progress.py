"""The progress of reading many files, which happens too deep in the work to be handed a bar."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOG = logging.getLogger("nirclf.reading")
_LOG.propagate = False


def report_reading(done: int, total: int) -> None:
    """Tell whoever is watching how many files have been read."""
    _LOG.debug("Reading files", extra={"done": done, "total": total})


@contextmanager
def watching_reading(show: Callable[[str, int, int], None]) -> Iterator[None]:
    """Pass each report to `show`, from whichever thread it comes."""

    def pass_on(record: logging.LogRecord) -> bool:
        show(record.getMessage(), vars(record)["done"], vars(record)["total"])
        return False

    _LOG.setLevel(logging.DEBUG)
    _LOG.addFilter(pass_on)
    try:
        yield
    finally:
        _LOG.removeFilter(pass_on)
        _LOG.setLevel(logging.NOTSET)
