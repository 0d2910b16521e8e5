"""Delimited text, workbooks and Arrow files as tables."""
