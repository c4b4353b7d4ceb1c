"""One reader for each kind of file. Each yields entries, and says what it skipped."""
