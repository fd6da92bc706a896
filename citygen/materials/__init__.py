"""Materials: finding them by name and postfix, inheritance, and the built-in ones."""
