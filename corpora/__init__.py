"""Data for tests and benchmarks: a list of public corpora, their fetcher, and seeded generators."""
