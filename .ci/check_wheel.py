"""Build the wheel from the sdist, install it, and use it from another folder with no display.

The libraries are those of the running environment, which saves installing them twice.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = 200


def require(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(f"The wheel is broken: {complaint}.")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(scratch: Path) -> Path:
    output_of(sys.executable, "-m", "build", "--quiet", "--outdir", scratch / "dist", ROOT)
    (wheel,) = (scratch / "dist").glob("*.whl")
    site = scratch / "site"
    pip = (sys.executable, "-m", "pip", "install", "--disable-pip-version-check")
    output_of(*pip, "--no-deps", "--no-index", "--target", site, wheel)
    return site


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_assets(site: Path) -> None:
    found = Path(
        output_of(sys.executable, "-c", "import tcmviz.support.resources as r; print(r.asset())").strip()
    )
    require(found.is_relative_to(site), f"it looks for its assets in {found}")
    shipped = contents(found)
    lost = [str(name) for name, data in contents(ROOT / "assets").items() if shipped.get(name) != data]
    require(not lost, f"it lacks {', '.join(lost)}")


def check_commands(tcmviz: Path) -> None:
    summary = json.loads(output_of(tcmviz, "run", "--n", str(EXAMPLES), "--json"))
    require(summary["n"] == EXAMPLES, f"`tcmviz run` printed {summary}")
    output_of(tcmviz, "figure", "--n", str(EXAMPLES), "--view", "live", "-o", "live.png")
    with Image.open("live.png") as figure:
        darkest, lightest = figure.convert("L").getextrema()
    require(darkest != lightest, "`tcmviz figure` drew a blank picture")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        site = install(Path(scratch))
        os.chdir(scratch)
        # PYTHONPATH comes before the editable install of the checkout.
        os.environ.update(PYTHONPATH=str(site), TCMVIZ_CONFIG_DIR=scratch, TCMVIZ_DATA_DIR=scratch)
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
            os.environ.pop(name, None)
        check_assets(site)
        check_commands(site / "bin" / "tcmviz")
        os.chdir(ROOT)
    print("The wheel runs from another folder with all its assets.")


if __name__ == "__main__":
    main()
