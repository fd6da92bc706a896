"""The styles of facade, one module each, with their colour variants."""
