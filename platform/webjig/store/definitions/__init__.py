"""What users define: templates, samples, models, lookup tables, schedules and notifications."""
