"""Results as JSON. The keys are a contract, described in docs/formats.md."""
