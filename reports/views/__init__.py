"""One module for each command: its plan, and the words around its numbers.

A plan is made from the command's arguments. Bad ones raise ValueError, before any work.
"""
