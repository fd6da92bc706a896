"""One file per format that citygen writes."""
