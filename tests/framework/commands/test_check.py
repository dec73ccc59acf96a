from attrs import evolve

from toys import scene, write_voc


def test_counts_sizes_and_shapes_by_class(tmp_path, cli):
    first = evolve(scene(0, [(0, 0, 20, 40), (50, 0, 80, 30)]), labels=["tall", "square"])
    second = evolve(scene(1, [(0, 0, 30, 50)]), labels=["tall"])
    status, output, _ = cli("check", write_voc(tmp_path, [first, second, scene(2, [])]))
    assert status == 0
    assert "Images: 3, 1 of them without objects\nObjects: 1 square, 2 tall" in output
    assert (
        "  tall, in 2 of the images\n"
        "    width: 20 to 30, median 25\n"
        "    height: 40 to 50, median 45\n"
        "    width / height: 0.5 to 0.6, median 0.55\n"
    ) in output


def test_every_problem_is_listed_with_its_file(tmp_path, cli):
    boxes = [(0, 0, 20, 20)] * 5 + [(0, 0, 100, 10)]
    write_voc(tmp_path, [scene(seed, [box]) for seed, box in enumerate(boxes)] + [scene(6)])
    (tmp_path / "scene-0.png").write_bytes(b"not an image")
    (tmp_path / "scene-1.xml").write_text("<annotation><object>")
    (tmp_path / "scene-6.xml").unlink()
    status, output, _ = cli("check", tmp_path)
    problems = output.partition("Problems: 4\n")[2].splitlines()
    expected = {
        "scene-1.xml": "not valid XML",
        "scene-6.png": "no label file",
        "scene-5.png": "odd shape",
        "scene-0.png": "not an image",
    }
    assert status == 1
    for line, (file, cause) in zip(problems, expected.items(), strict=True):
        assert file in line and cause in line
