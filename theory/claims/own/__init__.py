"""This project's own claims."""
