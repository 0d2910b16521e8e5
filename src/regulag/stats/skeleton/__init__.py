"""Path-consistency search for the undirected skeleton of a network."""
