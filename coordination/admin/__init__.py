"""The admin site: pages that show the log and translate forms into operations."""
