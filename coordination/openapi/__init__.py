"""The API reference, generated from the routes and the request structs that they take."""
