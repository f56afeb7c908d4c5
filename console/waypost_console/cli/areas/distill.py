"""Distilling."""

from waypost_console.cli.command import Area

area = Area("Distilling")
