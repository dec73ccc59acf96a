"""Each class's figures, and which classes are taken for each other."""

from collections import Counter
from collections.abc import Iterable, Iterator

from slidebox.evaluation.assessment import Assessment
from slidebox.evaluation.errors import Finding, Outcome
from slidebox.reports.blocks import Block, Cell, Table, Text
from slidebox.support.words import figure_name, figure_text

MOST_CLASSES = 40


def class_table(assessment: Assessment) -> Iterator[Block]:
    keys = assessment.protocol.headline, "precision", "recall"
    rows = [
        [
            Cell(name, number=False),
            Cell(f"{own['objects']:,.0f}"),
            *(Cell(figure_text(own[key])) for key in keys),
        ]
        for name, own in assessment.classes.items()
    ]
    if rows:
        yield Table(["Class", "Objects", *map(figure_name, keys)], rows)


def confusions(findings: Iterable[Finding], lone: str) -> Counter[tuple[str | None, str | None]]:
    """By the label and the detected class. None is no object, or no detection.

    `lone` names the class if there is only one, and is empty otherwise.
    """
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for each in findings:
        labelled = detected = None
        if each.outcome in (Outcome.HIT, Outcome.WRONG_CLASS, Outcome.MISS):
            labelled = lone or str(each.sample.object_labels[each.object])
        if each.detection is not None:
            detected = lone or str(each.found.labels[each.detection])
        counts[labelled, detected] += 1
    return counts


def confusion_matrix(findings: Iterable[Finding], lone: str = "") -> Iterator[Block]:
    counts, errors = confusions(findings, lone), Counter[str]()
    for pair, count in counts.items():
        errors.update({name: count * (pair[0] != pair[1]) for name in pair if name is not None})
    names = sorted(name for name, _ in errors.most_common(MOST_CLASSES))
    yield Text(
        "At the model's threshold. A row is a label, and a column what was detected there."
        + (f" These {len(names)} classes have the most errors." if len(errors) > len(names) else "")
    )
    # Columns go by number, since names would make them too wide to compare.
    heads = [f"{number}. {name}" for number, name in enumerate(names, 1)]
    rows = [
        [Cell(head, number=False)]
        + [Cell(str(counts[labelled, detected] or "")) for detected in (*names, None)]
        for head, labelled in zip([*heads, "No object"], [*names, None], strict=True)
    ]
    yield Table(["Label", *map(str, range(1, len(names) + 1)), "Missed"], rows)
