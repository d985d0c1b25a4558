"""Implements Keys4BR, which tunes a RoBERTa on the sentences of bug reports that lead to the code."""
