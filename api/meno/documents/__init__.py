"""Turns a learner's file into text, or into a picture that a model can be shown."""

from meno.documents.reading import read_file
from meno.documents.records import BusyError, Document, Image, Limits, Part, UnreadableError

__all__ = ["BusyError", "Document", "Image", "Limits", "Part", "UnreadableError", "read_file"]
