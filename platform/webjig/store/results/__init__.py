"""What crawls have found: records, the change log, verdicts on health, and the outbox."""
