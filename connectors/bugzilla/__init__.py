"""Bugzilla over REST."""
