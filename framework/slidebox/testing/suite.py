"""From components to tests."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from slidebox.core.component import Component
from slidebox.core.window import Window
from slidebox.registry import installed, require_component
from slidebox.specs.alone import check_alone
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.parallel import one_blas_thread
from slidebox.tables import unstructure
from slidebox.testing.law import BrokenLaw, Case, Law
from slidebox.testing.laws import (
    common,
    descriptor,
    formats,
    learners,
    lifecycle,
    scanner,
    stage,
    suppressor,
)
from slidebox.testing.parameters import WINDOWS, build, components
from slidebox.testing.strategies import SEEDS

ComponentOrClass = type[Component] | Component

LAWS: dict[str, tuple[Law, ...]] = {
    "all": common.LAWS,
    "descriptor": descriptor.LAWS + lifecycle.LAWS,
    "reducer": learners.REDUCER_LAWS,
    "classifier": learners.CLASSIFIER_LAWS,
    "scanner": scanner.LAWS + lifecycle.LAWS,
    "suppressor": suppressor.LAWS + lifecycle.LAWS,
    "stage": stage.LAWS + lifecycle.LAWS,
    "format": formats.LAWS,
}


def conformance(
    *subjects: ComponentOrClass, examples: int = 10, window: Window | None = None
) -> Callable[..., None]:
    """A pytest test for each component and law. Give the result a name that starts with `test_`.

    A class is tried with parameters near its defaults, and an instance as it is.
    """
    if not subjects:
        raise SlideboxError("conformance needs at least one component.")
    cases = []
    for subject in subjects:
        for law in laws_of(subject):
            reason = getattr(subject, "exemptions", {}).get(law.name)
            marks = [pytest.mark.skip(reason=reason)] if reason else []
            title = f"{subject.kind}-{subject.name}-{law.name}"
            cases.append(pytest.param(subject, law.name, id=title, marks=marks))

    @pytest.mark.parametrize(("subject", "law"), cases)
    def test(subject: ComponentOrClass, law: str) -> None:
        __tracebackhide__ = True
        check_law(subject, law, examples=examples, window=window)

    return test


def laws_of(subject: ComponentOrClass) -> list[Law]:
    """The laws of a component's kind, with those that it is exempt from."""
    require_component(_class_of(subject))
    return [*LAWS["all"], *LAWS.get(subject.kind, ())]


def check_law(
    subject: ComponentOrClass, name: str, *, examples: int = 10, window: Window | None = None
) -> None:
    """Raise `BrokenLaw` if one of some examples, the same ones each time, breaks the law."""
    __tracebackhide__ = True
    laws = {law.name: law for law in laws_of(subject)}
    if name not in laws:
        raise SlideboxError(f"A {subject.kind} has no law '{name}'. {suggest(name, laws)}")
    _require_sound_exemptions(subject, laws)
    law, windows = laws[name], _accepted(subject, (window,) if window else WINDOWS)

    # No shrinking: the first example has the defaults, and the others change few parameters.
    # No deadline: kernels compile inside the first.
    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def test(data: st.DataObject) -> None:
        chosen = data.draw(st.sampled_from(windows), label="window")
        component = data.draw(_instances(subject, chosen, law.varied), label="component")
        note(f"As a table: {unstructure(component)}")
        rng = np.random.default_rng(data.draw(SEEDS, label="seed"))
        try:
            law.test(Case(lifecycle.fitted(component, chosen), component, chosen, data, rng))
        except Exception as error:
            found = error if isinstance(error, BrokenLaw) else f"It raised {error!r}."
            raise BrokenLaw(
                f"The {subject.kind} '{subject.name}' breaks the law '{law.name}'.\n"
                f"Law: {law.statement}\nFound: {found}\nRemedy: {law.remedy}"
            ) from (None if isinstance(error, BrokenLaw) else error)

    with installed().including(_class_of(subject)), one_blas_thread:
        test()


def _class_of(subject: ComponentOrClass) -> type[Component]:
    return subject if isinstance(subject, type) else type(subject)


def _instances(subject: ComponentOrClass, window: Window, varied: bool) -> st.SearchStrategy[Any]:
    if not isinstance(subject, type):
        return st.just(subject)
    return components(subject, window) if varied else st.just(build(subject, window, {}))


def _require_sound_exemptions(subject: ComponentOrClass, laws: dict[str, Law]) -> None:
    for name, reason in getattr(subject, "exemptions", {}).items():
        if name not in laws:
            raise BrokenLaw(f"The exemption '{name}' names no law. {suggest(name, laws)}")
        if not reason:
            raise BrokenLaw(f"The exemption '{name}' needs a reason.")


def _accepted(subject: ComponentOrClass, windows: tuple[Window, ...]) -> list[Window]:
    accepted, refusal = [], ""
    for window in windows:
        try:
            if isinstance(subject, type):
                build(subject, window, {})
            else:
                check_alone(subject, window)
            accepted.append(window)
        except SlideboxError as error:
            refusal = str(error)
    if not accepted:
        raise BrokenLaw(
            f"The {subject.kind} '{subject.name}' cannot be built: {refusal} Give it defaults "
            "that work, an `example` table on the class, or pass a `window` that suits it."
        )
    return accepted
