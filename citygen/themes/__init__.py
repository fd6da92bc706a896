"""The kinds of object that a build makes, each in a package of its own."""
