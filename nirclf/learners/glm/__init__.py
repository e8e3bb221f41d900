"""Penalised paths: arrays in, arrays out."""
