"""Rows in memory, and what their columns and labels mean."""
