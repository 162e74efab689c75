"""The live figure as a notebook widget."""
