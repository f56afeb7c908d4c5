"""Distilling tools."""

from waypost.mcp.tool import Tool

TOOLS: tuple[Tool, ...] = ()
