"""Check a course that `tcmviz handout all -o FOLDER` wrote: its size, and a picture at every stop."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.gui.browsing import on_a_phone, walk_through_course

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for page in (on_a_phone(browser), browser.new_page()):
            stops = walk_through_course(page, folder)
    megabytes = sum(path.stat().st_size for path in folder.glob("*.html")) / 1e6
    print(f"{len(stops)} lessons, {megabytes:.1f} MB, and a picture at each of {sum(stops.values())} stops")
