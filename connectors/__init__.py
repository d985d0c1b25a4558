"""This package reads the outside world into plain records: trackers, export files and git repositories."""
