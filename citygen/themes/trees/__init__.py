"""The trees theme: mapped trees, rows and woods, and generated forests."""
