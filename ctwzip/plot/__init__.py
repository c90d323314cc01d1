"""Pictures of results, one topic to a module. They need the `plot` extra, and each returns a `Figure`."""
