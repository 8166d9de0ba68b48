"""Noticing that an edit has renamed something, and renaming its uses in the drafts and their scenarios."""
