"""Compaction that loses nothing: message lists, strategies, the cache and pressure."""
