"""Ways to fit a model: arrays in, arrays out. `protocols` has the contract and `table` the list."""
