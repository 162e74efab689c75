"""The Estimates page."""
