"""From a `Module` to a `Program`, in the kernel and without jax. Start at `programs`."""
