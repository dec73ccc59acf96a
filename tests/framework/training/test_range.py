import json

import numpy as np
import pytest
import tifffile
from attrs import evolve

import slidebox
from slidebox.images import PixelRange, read_image, with_range
from toys import scene, toy_spec, write_voc


def thermal(pixels, seed=0):
    """Counts from 29500 to 29900, with a few hot pixels."""
    counts = np.round(29500 + pixels * (400 / 255)).astype(np.uint16)
    counts.flat[np.random.default_rng(seed).integers(counts.size, size=3)] = 65535
    return counts


@pytest.fixture(scope="module")
def detector():
    samples = [scene(seed) for seed in range(16)]
    return slidebox.fit(toy_spec(), [evolve(s, image=thermal(s.image)) for s in samples]).detector


def test_one_range_is_measured_stored_and_used(detector, tmp_path):
    detector.save(tmp_path / "model")
    loaded, sample = slidebox.load(tmp_path / "model"), scene(100)
    assert (loaded.pixel_range.low, loaded.pixel_range.high) == pytest.approx(
        (29500, 29900), abs=25
    )
    for image in (thermal(sample.image), sample.image):
        assert slidebox.iou(loaded.detect(image).boxes, sample.boxes).max() > 0.7
    # A frame of little contrast is not stretched, since a temperature can be the signal.
    assert not len(loaded.detect(thermal(sample.image // 128 + 100)))


def test_a_stated_range_is_applied_once(tmp_path, cli):
    def dim(sample):
        return evolve(sample, image=sample.image // 4 + 100)

    samples, stages = [scene(seed) for seed in range(16)], ["box-regression"]
    stated = slidebox.fit(
        toy_spec(range=[100, 163.75], stages=stages), [*map(dim, samples)]
    ).detector
    coarse = [evolve(sample, image=sample.image // 4 * 4) for sample in samples]
    plain, unseen = slidebox.fit(toy_spec(stages=stages), coarse).detector, scene(100)
    expected = plain.detect(unseen.image // 4 * 4).records()
    assert stated.detect(dim(unseen).image).records() == expected != []

    plain.save(model := tmp_path / "model")
    tifffile.imwrite(image := tmp_path / "dim.tif", dim(unseen).image)
    _, output, _ = cli("detect", model, image, "--range", 100, 163.75, "--format", "jsonl")
    assert json.loads(output)["detections"] == expected


def test_train_takes_a_range(tmp_path, cli):
    labels = write_voc(tmp_path / "labels", [scene(seed) for seed in range(2)])
    assert cli("train", labels, "-o", tmp_path / "model", "--range", 10, 240)[0] == 0
    assert slidebox.load(tmp_path / "model").pixel_range == PixelRange(10, 240)


def test_channels_counts_the_bands():
    samples = [evolve(s, image=np.dstack([s.image] * 5)) for s in map(scene, range(4))]
    assert (
        slidebox.fit(toy_spec(descriptor="channels"), samples).detector.pipeline.descriptor.bands
        == 5
    )


def test_real_photos_as_thermal_counts_train_as_well(data, real_backbones, tmp_path):
    for file in (data / "dlib-faces").iterdir():
        if file.suffix == ".jpg":
            tifffile.imwrite(tmp_path / f"{file.stem}.tif", thermal(read_image(file)))
        elif file.suffix == ".xml":
            (tmp_path / file.name).write_text(file.read_text().replace(".jpg", ".tif"))
    detector = slidebox.train(tmp_path / "training.xml").detector
    assert slidebox.evaluate(detector, tmp_path / "testing.xml")["ap"] > 0.99


@pytest.mark.parametrize("dtype", [None, "uint16"], ids=["stated", "measured"])
def test_a_crop_is_read_once_by_the_models_range(detector, dtype):
    pixel_range, plain = PixelRange(29000, 30400, dtype), evolve(detector, pixel_range=None)
    crop = evolve(scene(5, [(4, 4, 28, 28)], (32, 32)), boxes=[(0, 0, 32, 32)], crop=True)
    deep = evolve(crop, image=thermal(crop.image))
    read = evolve(crop, image=read_image(with_range(deep.image, pixel_range)))
    for model in (plain, slidebox.Ensemble.of([plain])):
        found = evolve(model, pixel_range=pixel_range).score_crop(deep)
        assert found.records() == model.score_crop(read).records()
