"""Carrying work from one session to the next: goals, checkpoints, the handoff and causes."""
