"""Turns a report's markup into prose, sentences, stack frames and search terms."""
