"""The outside world as plain records: trackers, export files and git."""
