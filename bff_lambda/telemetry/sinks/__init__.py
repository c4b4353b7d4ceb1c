"""A module for each kind of sink, with `send(settings, context, report)`. Only those that are in use are imported."""
