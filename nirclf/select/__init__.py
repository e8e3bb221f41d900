"""Choices made on validation rows: lambda, threshold and pipeline."""
