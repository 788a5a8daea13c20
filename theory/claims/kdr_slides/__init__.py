"""The claims of the slides on kernel dimension reduction."""
