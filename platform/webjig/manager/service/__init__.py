"""Running as a service: schedules, notifications, secrets and backups."""
