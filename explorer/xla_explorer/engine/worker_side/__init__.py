"""The code that touches XLA. It runs in a worker, and its modules import jax at the top."""
