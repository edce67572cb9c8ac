"""Take docs/report.png from the demo's report: python -m tests.report.picture"""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import pctl
from pctl.simulate.plant import RULES, plant
from tests.report.chromium import chromium

PICTURE = Path(__file__).parents[2] / "docs" / "report.png"
WIDTH = 1060


def main() -> None:
    with TemporaryDirectory() as folder, chromium() as browser:
        data = Path(folder, "plant.csv")
        plant().data.to_csv(data, index=False)
        report = pctl.run(RULES, data).report(data.with_suffix(".html"))
        page = browser.new_page(
            viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.25, offline=True
        )
        page.goto(report.as_uri())
        graph = page.locator("#graph").bounding_box()
        top = {"x": 0, "y": 0, "width": WIDTH, "height": graph["y"] + graph["height"] + 24}
        shot = page.screenshot(full_page=True, clip=top)
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main()
