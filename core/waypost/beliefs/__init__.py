"""What the evidence suggests, and what the operator decided about it."""
