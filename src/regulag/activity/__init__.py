"""The latent activity of regulators, estimated from the expression of their known targets."""
