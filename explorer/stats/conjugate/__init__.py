"""The conjugate models."""
