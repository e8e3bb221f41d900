"""The work of each command: from a specification to a plain record of what was found."""
