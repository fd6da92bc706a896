"""The config: its keys, and loading it with errors that give file and line."""
