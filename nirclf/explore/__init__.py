"""Looking at data before modelling it."""
