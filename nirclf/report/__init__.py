"""Results as tables, plots, JSON and HTML. Nothing here computes a statistic."""
