"""One function for each command, from settings to a plain result."""
