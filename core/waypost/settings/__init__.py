"""The settings file: `read` loads it for everyone, the hook too, and `model` gives it types."""
