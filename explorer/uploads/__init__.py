"""The user's own table in a tab: how it is loaded, layered, shared and shown."""
