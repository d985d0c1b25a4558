"""Ranks a project's source files by how likely each is to need changing for a report."""
