"""Data on its way out as JSONL, and on its way in from an export or from another tool."""
