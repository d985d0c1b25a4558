"""Ranks the functions in the best files by how likely each is to need changing."""
