"""Where the boxes of a scene go, and how its links run."""
