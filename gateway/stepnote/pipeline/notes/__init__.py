"""A step's principle and safety note, from the narrator and from passages."""
