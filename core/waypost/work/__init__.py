"""Where the work stands: session digests, the handoff and the front page."""
