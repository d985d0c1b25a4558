"""Training a project's model, deciding what goes live, and measuring it on the project's history."""
