"""A finished job in a teacher's hands: corrections, approval, links, search and exports."""
