"""Questions put to a room: asking, choosing, settling and sealing them with a receipt."""
