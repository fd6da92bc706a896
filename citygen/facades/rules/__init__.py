"""What each kind of rule does to a table of scopes."""
