"""From a report's markup to prose, stack frames and search terms."""
