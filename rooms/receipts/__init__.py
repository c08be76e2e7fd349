"""Signed, chained receipts of how decisions and rooms ended. Imports no Django."""
