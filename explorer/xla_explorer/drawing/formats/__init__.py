"""A picture as a file: SVG, DOT, PNG, PDF or a web page."""
