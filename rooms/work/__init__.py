"""Shared work: actions that agents own, artifacts they edit, and exact review."""
