"""Laws of data formats. Only its author can write a format's files, and so test reading."""

from pathlib import Path
from tempfile import TemporaryDirectory

from slidebox.data.format import DataFormat
from slidebox.testing.law import Case, law, require

SUFFIXES = ".txt", ".xml", ".json", ".jsonl", ".csv", ".yaml", ".bin"
OTHER_CONTENT = {
    ".json": ("[1, 2]", '{"theme": "dark"}', "null"),
    ".jsonl": ("[1, 2]\n", '{"loss": 0.5}\n'),
    ".xml": ("<settings><theme>dark</theme></settings>",),
    ".csv": ("epoch,loss\n1,0.5\n",),
    ".yaml": ("- dark\n", "theme: dark\n"),
    ".txt": ("Taken in May.\n",),
}
"""Sound files that hold no labels, as lie beside many a data set."""


@law("Look at the content as well as the name, and return False for what cannot be parsed.", False)
def foreign_files(case: Case[DataFormat]) -> None:
    """`recognises` says no, without an error, to random bytes and to files that hold no labels."""
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"other{suffix}") for suffix in SUFFIXES]
        for file in files:
            file.write_bytes(case.rng.bytes(300))
        for path in (*files, Path(folder)):
            require(not case.component.recognises(path), f"It claims {path.name}.")
        for file in files:
            for text in OTHER_CONTENT.get(file.suffix, ()):
                file.write_text(text)
                require(not case.component.recognises(file), f"It claims {file.name}: {text!r}.")


LAWS = (foreign_files,)
