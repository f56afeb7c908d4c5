"""The tables of memories and recall. Each says whether it is evidence, derived or decided."""
