"""Every figure that is shown, worked out once, as DataFrames."""
