from buildkit.cli import main


def test_scripts_alone(tmp_path):
    assert main(["scripts", "--arch", "Ryzen 5 5600G", "--out", str(tmp_path / "a b")]) == 0
    assert sorted(path.name for path in (tmp_path / "a b").iterdir()) == [
        "env.fish",
        "env.sh",
        "setup-host.sh",
    ]
    assert "export HSA_OVERRIDE_GFX_VERSION=9.0.0\n" in (tmp_path / "a b/env.sh").read_text()


def test_a_target_of_another_toolchain(tmp_path):
    assert main(["scripts", "--arch", "gfx1152", "--target", "gfx1150", "--out", str(tmp_path)]) == 0
    assert "=11.5.0\n" in (tmp_path / "env.sh").read_text()


def test_a_refused_gpu_writes_nothing(tmp_path):
    assert main(["scripts", "--arch", "gfx904", "--out", str(tmp_path / "out")]) == 4
    assert not (tmp_path / "out").exists()
