"""Works on an article as an HTML tree, which every format becomes: drops what is not for customers, writes Markdown."""
