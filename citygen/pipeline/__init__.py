"""A build from end to end: cells, fingerprints, workers, the build folder and its manifest."""
