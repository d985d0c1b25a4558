"""Ranking source files for a report."""
