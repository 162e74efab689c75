"""The error that ends the launcher."""


class StartupError(Exception):
    """The server cannot start or continue. The message is for the terminal."""
