"""Reports of secrets, and removing a value from all that a project has stored."""
