"""The compiled solver. It allocates nothing and never holds the GIL."""
