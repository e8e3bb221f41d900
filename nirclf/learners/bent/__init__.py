"""Models that bend: each is linear in terms that it makes from the columns."""
