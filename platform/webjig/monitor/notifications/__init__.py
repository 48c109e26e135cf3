"""Telling people and programs of changes and alarms."""
