"""The shape of a spec's `[sweep]` table."""

from typing import Any, Literal

from attrs import Factory, frozen

from slidebox.core.component import ParameterError, parameter


@frozen
class SweepTable:
    """What `slidebox sweep` varies. The rest of the spec is the base."""

    mode: Literal["grid", "one-at-a-time"] = parameter(
        "grid", "Every combination, or the base and then each change alone."
    )
    seeds: tuple[int, ...] = parameter(
        (), "Each setting runs with each; the spec's own seed if left out.", at_least=0, below=2**32
    )
    values: dict[str, tuple[Any, ...]] = parameter(
        Factory(dict), 'For each key, such as "descriptor.bins" or descriptor, the values to try.'
    )
    variants: dict[str, dict[str, Any]] = parameter(
        Factory(dict), "Named sets of changes that are made together."
    )

    def __attrs_post_init__(self) -> None:
        if len(set(self.seeds)) < len(self.seeds):
            raise ParameterError("seeds", "must list each seed once.")
        if any("seed" in changes for changes in (self.values, *self.variants.values())):
            raise ParameterError("seeds", "is the place for seeds, not values or variants.")
        for key, values in self.values.items():
            if not values or any(value in values[:i] for i, value in enumerate(values[:1000])):
                raise ParameterError(f"values.{key}", "must list some values, and each once.")
        for name, changes in self.variants.items():
            if self.mode == "grid" and (both := changes.keys() & self.values.keys()):
                raise ParameterError(f"variants.{name}", f"sets {min(both)}, and so does values.")
