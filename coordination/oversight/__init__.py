"""What people do to oversee agents, and the EU AI Act evidence that follows from it."""
