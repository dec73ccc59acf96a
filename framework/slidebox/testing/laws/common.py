"""Laws of every kind of component."""

import tomllib

import tomli_w

from slidebox.core.component import Component
from slidebox.tables import structure, unstructure
from slidebox.testing.law import Case, law, require


@law("Use numbers, text, Literal, tuples and components as types, and convert no value.")
def spec_round_trip(case: Case[Component]) -> None:
    """Written to a spec and read back, it is the same component."""
    table = tomllib.loads(tomli_w.dumps(unstructure(case.unfitted)))
    again = structure(table, type(case.unfitted), case.window)
    require(again == case.unfitted, f"{case.unfitted} came back as {again}.")


LAWS = (spec_round_trip,)
