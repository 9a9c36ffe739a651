"""Observations of a gene, and the readers that make them from files."""
