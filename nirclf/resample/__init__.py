"""Splits, as arrays of row numbers."""
