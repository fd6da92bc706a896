"""The command line: one file per command. It parses and prints, and decides nothing."""
