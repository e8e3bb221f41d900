"""Results as lines, sheets and sketches, for the terminal and the HTML report alike."""
