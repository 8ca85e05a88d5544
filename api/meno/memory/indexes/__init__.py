"""Vector indexes behind one protocol, one file each."""
