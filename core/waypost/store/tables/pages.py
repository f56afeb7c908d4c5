"""The tables of markdown pages. Each says whether it is evidence, derived or decided."""
