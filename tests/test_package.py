import subprocess
import sys
import zipfile
from pathlib import Path

import vecmem

ROOT = Path(__file__).parents[1]
PACKAGES = ("vecmem", "cli/vecmem_cli", "adapters/vecmem_adapters", "models/vecmem_models")


def test_the_wheel_holds_every_file_of_the_four_packages_and_nothing_else(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {
        str(path.relative_to((ROOT / package).parent))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import vecmem; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if "vecmem" in name or name in ("apsw", "numpy")] in (
        ["vecmem"],
        ["vecmem", "_editable_impl_vecmem"],
    )


def test_every_public_name_resolves():
    assert all(getattr(vecmem, name) is not None for name in vecmem.__all__)
