"""This package talks to Bugzilla through its REST API."""
