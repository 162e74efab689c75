"""The launcher, the HTTP routes, the worker pool and nginx."""
