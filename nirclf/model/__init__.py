"""A fitted model, and its saved form. Neither needs the solver."""
