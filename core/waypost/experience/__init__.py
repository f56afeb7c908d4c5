"""How agents have fared in a project: packets, the self-model, and advisories drawn from it."""
