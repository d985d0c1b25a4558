"""Alembic migrations for the store. A revision's file name starts with its id."""
