"""Vector indexes behind one protocol: a file or a folder for each engine."""
