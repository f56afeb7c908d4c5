"""The team's markdown pages: plain files, indexed, linked and kept in the history."""
