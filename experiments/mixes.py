"""The quickstart's AP for every mix of descriptor, reducer, classifier and suppressor, by name.

    python experiments/mixes.py --pairs                # each two names meet at least once
    python experiments/mixes.py --descriptor haar lbp  # all the mixes that have one of these

Each mix is trained once, since the suppressor has no part in training. The exit status is 1 if
any AP is under 0.6.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import slidebox
from slidebox.evaluation import Predictions
from slidebox.registry import installed

QUICKSTART = Path(__file__).with_name("quickstart.toml")
LEAST_AP = 0.6
KINDS = slidebox.Descriptor, slidebox.Reducer, slidebox.Classifier, slidebox.Suppressor
ONLY_IF_NAMED = {
    "convnet",  # needs PyTorch
    "network",  # downloads its weights
    "viola-jones",  # is imported, not trained
}


def arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for kind in KINDS:
        names = [each.name for each in installed().of_kind(kind) if each.name not in ONLY_IF_NAMED]
        names = ["none", *names] if kind is slidebox.Reducer else names
        parser.add_argument(f"--{kind.kind}", nargs="+", default=names, metavar="NAME")
    parser.add_argument("--pairs", action="store_true", help="one reducer for each of the others")
    parser.add_argument("--jobs", type=int)
    return parser.parse_args()


def mixes(asked):
    pairs = itertools.product(enumerate(asked.descriptor), enumerate(asked.classifier))
    for (row, descriptor), (column, classifier) in pairs:
        in_turn = asked.reducer[(row + column) % len(asked.reducer)]
        for reducer in [in_turn] if asked.pairs else asked.reducer:
            yield descriptor, reducer, classifier


def average_precisions(detector, suppressors, samples, protocol):
    scans = [detector.scan(sample.image, detector.scorer.floor) for sample in samples]
    hits = [slidebox.Detections(*scan, np.full(len(scan[1]), "face")) for scan in scans]
    for suppressor in suppressors:
        found = [suppressor.suppress_each_class(each).ranked() for each in hits]
        found = [each[each.scores >= detector.scorer.floor] for each in found]
        yield protocol.measure(Predictions(samples, found)).metrics["ap"]


def main():
    asked, base = arguments(), slidebox.load_spec(QUICKSTART)
    training, test = (slidebox.read_sources(s, Path()) for s in (base.data.train, base.data.test))
    suppressors = [slidebox.structure(name, slidebox.Suppressor) for name in asked.suppressor]
    print("descriptor", "reducer", "classifier", *asked.suppressor, sep=",")
    lowest = 1.0
    for descriptor, reducer, classifier in mixes(asked):
        names = {"descriptor": descriptor, "classifier": classifier}
        spec = slidebox.load_spec(
            QUICKSTART, names | ({} if reducer == "none" else {"reducer": reducer})
        )
        detector = slidebox.fit(spec, training, "face", asked.jobs, quiet=True).detector
        figures = list(
            average_precisions(detector, suppressors, test, base.evaluation.protocols[0])
        )
        print(
            descriptor, reducer, classifier, *(f"{ap:.2f}" for ap in figures), sep=",", flush=True
        )
        lowest = min(lowest, *figures)
    return lowest < LEAST_AP


if __name__ == "__main__":
    raise SystemExit(main())
