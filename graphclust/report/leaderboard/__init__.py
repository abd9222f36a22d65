"""Tables, a page and LaTeX that compare stored runs."""
