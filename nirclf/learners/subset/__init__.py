"""The best few columns: a search by swaps, then another learner's fit on them."""
