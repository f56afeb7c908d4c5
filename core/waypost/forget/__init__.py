"""Erases records and texts from the store and from every copy of them, and trims old output."""
