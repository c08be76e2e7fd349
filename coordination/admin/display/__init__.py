"""Layout and formatting for the admin pages. Imports no Django."""
