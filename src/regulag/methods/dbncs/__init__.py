"""DBNCS, and the two methods that it builds on: CMI2NI and NARROMI."""
