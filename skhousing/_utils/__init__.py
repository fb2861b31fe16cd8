"""Plumbing that every layer shares, and that knows nothing of houses."""
