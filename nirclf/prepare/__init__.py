"""What happens to the columns before a fit. Whatever learns, learns from training rows."""
