"""Take the README's screenshot of the report: `python docs/images/report.py DIRECTORY`.

DIRECTORY holds `expression.tsv.gz` and `samples.tsv`: counts of mouse liver over a day, on two diets
(Quagliarini et al. 2019). The script needs Playwright, and `chromium` on the path.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import regulag as rl
from regulag.report import write_report

counts, sheet = (Path(sys.argv[1], name) for name in ("expression.tsv.gz", "samples.tsv"))
output = Path(__file__).with_suffix(".png")
net = rl.infer(counts, samples=sheet, organism="mouse", time_unit="h", top_genes=1000, n_jobs=1)
with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
    report = Path(directory, "report.html")
    write_report(net, report, data=counts)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 1160})
    page.goto(report.as_uri(), timeout=0)
    # Hiding the table of regulators and the counts of known edges brings the graph into view.
    page.add_style_tag(content="#card-panel ~ *, #prior { display: none }")
    page.wait_for_selector("#network[aria-busy=false]")
    page.screenshot(path=output)
Image.open(output).convert("RGB").quantize(128).save(output, optimize=True)
