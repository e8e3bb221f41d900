"""The search: screen many pipelines cheaply, validate the promising ones, and weigh them."""
