"""PostgreSQL: the pool, migrations, stores and key encryption."""
