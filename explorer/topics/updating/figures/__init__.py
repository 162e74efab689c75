"""The figures of the Updating page."""
