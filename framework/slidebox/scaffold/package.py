"""Filling in the templates."""

from importlib.metadata import version

import jinja2

KINDS = ("descriptor", "reducer", "classifier", "scanner", "suppressor", "stage", "format")


def module_of(name: str) -> str:
    return f"slidebox_{name.replace('-', '_')}"


def package_files(kind: str, name: str) -> dict[str, str]:
    """The text of each file, by its path. `name` is lower-case words joined by hyphens."""
    module = module_of(name)
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": "hook.py",
        f"src/{module}/component.py": f"{kind}.py",
        f"tests/test_{module}.py": "tests.py",
    }
    if kind == "format":
        templates[f"src/{module}/example.py"] = "example.py"
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("slidebox.scaffold"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    values = {
        "kind": kind,
        "name": name,
        "module": module,
        # The suffix keeps it apart from keywords and from the names that the templates import.
        "title": name.title().replace("-", "") + kind.title(),
        "slidebox_version": version("slidebox"),
    }
    return {
        path: environment.get_template(f"{template}.jinja").render(values)
        for path, template in templates.items()
    }
