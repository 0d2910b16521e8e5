"""Kinetic models of regulation."""
