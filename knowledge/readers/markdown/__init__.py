"""Parses Markdown as help centres write it into an HTML tree."""
