"""The commands for running as a service."""
