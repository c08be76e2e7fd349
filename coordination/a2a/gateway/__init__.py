"""Unmodified A2A agents behind this server: each call is authorised, logged and signed."""
