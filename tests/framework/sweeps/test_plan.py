import pytest

from slidebox import SlideboxError, load_spec
from slidebox.sweeps.labels import label
from slidebox.sweeps.plan import plan_sweep

BASE = {"window": {"size": [64, 128]}}


def plan(**table):
    return plan_sweep(BASE | {"sweep": table}).settings


def test_a_grid_has_every_combination_with_every_seed():
    settings = plan(
        seeds=[3, 4],
        values={"descriptor.bins": [6, 9]},
        variants={"plain": {}, "fine": {"descriptor.cell": 6, "window.size": [66, 126]}},
    )
    runs = [spec for setting in settings for spec in setting.specs]
    assert [(s.descriptor.cell, s.descriptor.bins, s.seed) for s in runs] == [
        (cell, bins, seed) for cell in (8, 6) for bins in (6, 9) for seed in (3, 4)
    ]
    assert settings[2].name == "fine, descriptor.bins = 6"


def test_one_at_a_time_has_the_base_and_each_change_alone():
    values = {"descriptor.bins": [6], "classifier.C": [5.0]}
    settings = plan(mode="one-at-a-time", values=values, variants={"v": {"training.rounds": 0}})
    usual = settings[0].specs[0].classifier.C
    assert [list(setting.values.values()) for setting in settings] == [
        ["", 9, usual],
        ["v", 9, usual],
        ["", 6, usual],
        ["", 9, 5.0],
    ]
    assert [setting.specs[0].training.rounds for setting in settings] == [3, 0, 3, 3]


def test_names_say_what_sets_a_setting_apart():
    base, _ = plan(mode="one-at-a-time", values={"descriptor": [{"name": "lbp"}]})
    assert base.name == "descriptor = hog (base)"
    reducers = [{}, *({"name": "pls", "folds": 2, "components": count} for count in (4, 9))]
    settings = plan(values={"reducer": reducers, "classifier.C": [0.5]})
    assert [label(setting.chosen, settings) for setting in settings] == [
        "no reducer, C = 0.5",
        "pls(components=4), C = 0.5",
        "pls(components=9), C = 0.5",
    ]


def test_a_whole_table_does_not_undo_a_key_listed_before_it():
    values = {"descriptor.cell": [4], "descriptor": [{"name": "hog"}, {"name": "fhog"}]}
    descriptors = [setting.specs[0].descriptor for setting in plan(values=values)]
    assert [(d.name, d.cell) for d in descriptors] == [("hog", 4), ("fhog", 4)]


def test_a_key_needs_no_quotes_and_an_empty_table_removes_the_reducer():
    spec = BASE | {"reducer": {"name": "pca"}}
    table = {"values": {"descriptor": {"bins": [6]}, "reducer": [{}]}}
    (setting,) = plan_sweep(spec | {"sweep": table}).settings
    assert (setting.specs[0].descriptor.bins, setting.specs[0].reducer) == (6, None)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"values": {"descriptor.bin": [6]}}, "descriptor.bin: unknown key. Did you mean 'bins'"),
        ({"values": {"descriptor.cell": [8, 7]}}, "with descriptor.cell = 7: descriptor"),
        ({"values": {"descriptor.bins": []}}, "sweep.values.descriptor.bins: must list some"),
        ({"values": {"descriptor.bins": [6, 6]}}, "each once"),
        ({"values": {"seed": [1]}}, "sweep.seeds: is the place"),
        ({"values": {"reducr": [{}]}}, "Did you mean 'reducer'"),
        ({"values": {"scores": ["raw"]}, "variants": {"a": {"scores": "raw"}}}, "so does values"),
        ({"seeds": [1, 1]}, "each seed once"),
        ({"mode": "gird"}, "sweep.mode: .*Did you mean 'grid'"),
        ({"variants": {"a": 3}}, "sweep.variants.a: must be a table"),
        ({"values": {f"k{i}": list(range(10)) for i in range(12)}}, "SLIDEBOX_MAX_SWEEP_RUNS"),
    ],
)
def test_a_mistake_is_named(table, message):
    with pytest.raises(SlideboxError, match=message):
        plan(**table)


def test_a_spec_without_a_sweep_is_refused():
    with pytest.raises(SlideboxError, match=r"no \[sweep\] table"):
        plan_sweep(BASE)


def test_extends_merges_tables_and_replaces_lists_and_other_components(tmp_path):
    (tmp_path / "below").mkdir()
    (tmp_path / "first.toml").write_text(
        'window.size = [64, 128]\ndescriptor = { name = "hog", block = 3 }\n'
        'classifier = { name = "linear-svm", C = 7 }\nreport.extras = ["t-sne"]\n'
        'scanner = { name = "pyramid", scale_step = 2 }'
    )
    (tmp_path / "below" / "second.toml").write_text(
        'extends = "../first.toml"\ndescriptor.name = "fhog"\nclassifier.name = "linear-svm"'
    )
    (tmp_path / "third.toml").write_text(
        'extends = "below/second.toml"\nreport.extras = ["animation"]\nscanner.upsample = 3\n'
        "sweep.seeds = [5]"
    )
    spec = load_spec(tmp_path / "third.toml")
    assert (spec.descriptor.name, spec.classifier.C, spec.seed) == ("fhog", 7, 0)
    assert (spec.scanner.scale_step, spec.scanner.upsample) == (2, 3)
    assert spec.report.extras == ("animation",)


@pytest.mark.parametrize(
    ("value", "message"), [('"a.toml"', "circle"), ('"b.toml"', "no file"), ("3", "must be the")]
)
def test_a_bad_extends_is_named(tmp_path, value, message):
    (tmp_path / "a.toml").write_text(f"extends = {value}")
    with pytest.raises(SlideboxError, match=message):
        load_spec(tmp_path / "a.toml")
