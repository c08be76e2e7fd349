"""A short story played against a running server, using nothing but the public client."""
