"""The Updating page."""
