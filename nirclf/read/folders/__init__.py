"""Many files as one table: a folder of spectra, or a table for each batch."""
