"""A build folder in other formats, with one file or folder for each."""
