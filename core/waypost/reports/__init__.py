"""Reports: whether Waypost helps, and how sound its memory is."""
