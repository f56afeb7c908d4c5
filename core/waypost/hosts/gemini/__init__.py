"""Gemini CLI."""

HOST = "gemini"
