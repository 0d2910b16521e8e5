"""Colours, labels, layouts and profiles that the plots and the report share, without matplotlib."""
