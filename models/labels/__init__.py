"""Severity, priority, component, reopening and reassignment."""
