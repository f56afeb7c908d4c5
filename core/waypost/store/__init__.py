"""Tables, engine, migrations, the operation log, and every difference between SQL dialects."""
