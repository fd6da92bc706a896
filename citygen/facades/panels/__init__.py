"""Prefabricated buildings: a few kinds of panel, in the order that a grammar gives."""
