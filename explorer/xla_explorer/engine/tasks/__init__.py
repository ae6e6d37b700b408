"""What the other layers ask of XLA. Each is called in the kernel, and hands work to a worker."""
