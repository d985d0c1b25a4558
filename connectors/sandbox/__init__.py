"""A loopback tracker for tests and the demo."""
