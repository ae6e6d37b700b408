"""The worker processes, and the means of calling a function in one. Start at `calls`."""
