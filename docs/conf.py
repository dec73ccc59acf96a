"""Sphinx's settings. site.md says how to build."""

import logging
import re
from importlib.metadata import version as installed_version

project = "slidebox"
release = installed_version("slidebox")
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "example-plugin", "gallery"]
html_theme = "furo"
html_title = "slidebox"
html_show_copyright = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]
smartquotes = False  # it would turn the two hyphens of an option into a dash
default_role = "py:obj"  # `name` in a docstring is code, and a link if the reference has it
myst_heading_anchors = 4

autodoc_default_options = {"members": True, "imported-members": True, "show-inheritance": True}
autodoc_member_order = "bysource"
autodoc_typehints = "signature"
autodoc_inherit_docstrings = False
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 88
add_module_names = False
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "gallery",
    "gallery_dirs": "auto_examples",
    "filename_pattern": "",
    "ignore_pattern": r"(plots|scenes)\.py",
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
    "thumbnail_size": (640, 256),
    "download_all_examples": False,
    "notebook_extensions": set(),
    "write_computation_times": False,
}

ARRAY = re.compile(
    r"~?(?:numpy\.)?ndarray\[tuple\[[^]]*\], ~?(?:numpy\.)?dtype\[[^][]*(?:\[[^]]*\])?\]\]"
)


def short_signature(app, what, name, value, options, signature, returns):
    """NumPy's type of an array would fill a line."""
    return tuple(text and ARRAY.sub("ndarray", text) for text in (signature, returns))


def setup(app):
    logging.getLogger("slidebox").setLevel(logging.WARNING)  # not each example's rounds
    app.connect("autodoc-process-signature", short_signature)
