"""`waypost doctor`: checks an installation, and mends what is safe to mend."""
