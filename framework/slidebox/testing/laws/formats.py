"""Laws of data formats. Only its author can write a format's files, and so test reading."""

from pathlib import Path
from tempfile import TemporaryDirectory

from slidebox.data.format import DataFormat
from slidebox.testing.law import Case, law, require

SUFFIXES = ".txt", ".xml", ".json", ".jsonl", ".csv", ".yaml", ".bin"


@law("Look at the content as well as the name, and return False for what cannot be parsed.", False)
def foreign_files(case: Case[DataFormat]) -> None:
    """`recognises` says no, without an error, to random bytes and to a folder of them."""
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"other{suffix}") for suffix in SUFFIXES]
        for file in files:
            file.write_bytes(case.rng.bytes(300))
        for path in (*files, Path(folder)):
            require(not case.component.recognises(path), f"It claims {path.name}.")


LAWS = (foreign_files,)
