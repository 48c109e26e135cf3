"""The database: tables, migrations, templates, runs, records and the outbox."""
