"""Instruments' own files: a small reader for each format, imported only when needed."""
