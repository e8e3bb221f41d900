"""Results as tidy tables, and the screens, JSON, CSV, plots and HTML that only show those."""
