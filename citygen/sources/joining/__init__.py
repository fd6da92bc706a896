"""Joining a table to a layer by key: reading the table, matching its keys, and adding its columns to batches."""
