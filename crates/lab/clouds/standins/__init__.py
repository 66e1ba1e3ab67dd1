"""Servers that stand in for the clouds' APIs in tests."""
