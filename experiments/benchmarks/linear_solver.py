"""Our linear SVM against scikit-learn's, on the last round of an experiment's training rows.

python linear_solver.py ../inria-hog-svm.toml
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from timing import data_folder

import slidebox

COST = 0.01


def measure(name, fit, examples):
    """In a process of its own, so that the growth of its peak memory is this solver's."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    started = time.perf_counter()
    with threadpool_limits(1):
        weights, bias = fit()
    seconds = time.perf_counter() - started
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    margins = np.where(examples.positive, 1, -1) * (
        examples.rows @ weights.astype(np.float32) + bias
    )
    objective = weights @ weights / 2 + COST * np.square((1 - margins).clip(min=0)).sum()
    print(f"| {name} | {seconds:.2f} s | {grown:.0f} MB | {objective:.3f} |", flush=True)


def main():
    spec = slidebox.load_spec(sys.argv[1])
    examples = slidebox.fit(
        spec, slidebox.read_sources(spec.data.train, Path(data_folder()))
    ).examples

    def ours():
        scorer = slidebox.structure({"name": "linear-svm", "C": COST}, slidebox.Classifier).fit(
            examples
        )
        return scorer.weights, scorer.bias

    def liblinear(dual):
        svc = LinearSVC(C=COST, dual=dual, random_state=0).fit(examples.rows, examples.positive)
        return svc.coef_[0], svc.intercept_[0]

    print(f"{len(examples.rows):,} rows of {examples.rows.shape[1]:,} features\n")
    print("| Solver | Time | Extra memory | Objective |\n|---|--:|--:|--:|", flush=True)
    for name, fit in [
        ("`linear-svm`", ours),
        ("`LinearSVC`, dual", lambda: liblinear(True)),
        ("`LinearSVC`, primal", lambda: liblinear(False)),
    ]:
        process = multiprocessing.get_context("fork").Process(
            target=measure, args=(name, fit, examples)
        )
        process.start()
        process.join()


if __name__ == "__main__":
    main()
