"""Finds earlier reports of the same bug."""
