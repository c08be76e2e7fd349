"""What rooms tell `provenance` about their live tables: how to check them and how to erase them."""
