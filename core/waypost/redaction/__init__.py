"""Removes secrets from text. The hook imports this, so it needs the standard library alone."""
