"""From files to datasets."""
