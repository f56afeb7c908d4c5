"""What `pages init` writes."""

INDEX = "index.md"
INDEX_TEXT = """\
---
id: index
title: Index
---
Start here. Every markdown file in this folder is a page that agents can search and cite.

Link to a page with `[[its-name]]`. Register a document with `waypost pages source FILE`, and
cite it with `[^its-id#anchor]`. `waypost pages validate` checks both.
"""
