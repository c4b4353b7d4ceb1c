"""One module a command, which main.py lists. Slow imports wait until the command runs."""
