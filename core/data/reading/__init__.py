"""One reader for every file: first its cells, then its time axis, then its layout."""
