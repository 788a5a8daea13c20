"""Settings of the manual's site."""

project = html_title = "rcls"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = False
smartquotes = False  # they turn default="auto" into default=”auto”
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "exclude-members": "set_score_request"}
numpydoc_show_class_members = False
