"""The store of answers: a SQLite file, a PostgreSQL database, or memory.

It knows learners, items and skills by name and times in seconds, so it serves under any model.
Start with `Store` in store.py. schema.py has the tables, database.py the connection, and places.py
reads a path or a URL.
"""
