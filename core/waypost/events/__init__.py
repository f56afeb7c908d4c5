"""The evidence: what happened, redacted, classified and appended, and what derives from it."""
