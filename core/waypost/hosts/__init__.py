"""What is particular to each coding agent."""
