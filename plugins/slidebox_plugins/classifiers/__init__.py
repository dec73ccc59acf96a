"""Classifiers: from features to scores."""

from slidebox import Component, hookimpl
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.rbf_svm import RbfSvm


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [LinearSvm, RbfSvm]
