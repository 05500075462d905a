"""Proof that an export decides as `predict` does, by running it on its real engine."""
