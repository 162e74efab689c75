"""Code that several topics use."""
