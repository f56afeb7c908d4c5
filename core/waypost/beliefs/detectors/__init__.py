"""The rules that find candidates. `listed` names those in use."""
