"""How far a prediction can be trusted, as measured on samples that were held out."""
