"""All that a person sees: the command line, terminal tables, figures, pages and exports."""
