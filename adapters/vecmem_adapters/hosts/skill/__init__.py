"""The one skill that every host gets."""
