"""Everything that is true of PostgreSQL alone. Only `driver` needs the extra `postgres`."""
