"""The link keys and script lines of a user's table."""
