"""The studio's live preview of a template, and picking elements by click."""
