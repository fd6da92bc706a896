"""Works out the levels of all the waters of a build on relief, before its cells are made."""
