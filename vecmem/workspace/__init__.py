"""A home as one caller sees it: its store, model, projects and what may be shown."""
