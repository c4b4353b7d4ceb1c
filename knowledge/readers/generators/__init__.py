"""Stands in for a site's generator, which is never run: GitBook, Hugo, Jekyll, MkDocs, Docusaurus and their like."""
