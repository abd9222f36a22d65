"""Turns files, tables and other libraries' objects into containers."""
