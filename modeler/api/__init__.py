"""The modeler's routes."""
