"""Mandates: signed statements that let an agent act for its principal."""
