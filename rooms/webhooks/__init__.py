"""Signed deliveries of a room's events to addresses that its members register."""
