"""Move a model to another instrument."""
