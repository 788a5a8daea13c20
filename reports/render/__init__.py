"""From the contents of results.json to figures, tables, the page and the terminal."""
