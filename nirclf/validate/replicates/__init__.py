"""Evidence of which rows are one sample: their names, their values and their order."""

from nirclf.validate.replicates.sketch import continuous_columns, fingerprints

__all__ = ["continuous_columns", "fingerprints"]
