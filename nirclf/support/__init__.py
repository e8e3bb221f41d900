"""Small helpers that know nothing of spectra or models."""
