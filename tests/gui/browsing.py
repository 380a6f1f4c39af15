"""What the tests of web pages share. The fixture `browser` is in conftest.py."""


def on_a_phone(browser, **options):
    return browser.new_page(viewport={"width": 360, "height": 640}, offline=True, **options)


# Moves each slider to each stop. A picture is blank if it has no colour, since axes and messages are grey.
_VISIT_EVERY_STOP = """async () => {
  const colouredPixels = image => {
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, canvas.canvas.width, canvas.canvas.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
      const [red, green, blue] = [data[at], data[at + 1], data[at + 2]];
      count += Math.max(red, green, blue) - Math.min(red, green, blue) > 32;
    }
    return count;
  };
  const stops = [];
  for (const slide of document.querySelectorAll(".slide")) {
    const slider = slide.querySelector("input");
    const step = slide.closest("section").querySelector("h2").textContent;
    for (let stop = 0; stop <= (slider?.max ?? 0); stop++) {
      if (slider) {
        slider.value = stop;
        slider.dispatchEvent(new Event("input", { bubbles: true }));
      }
      const images = [...slide.querySelectorAll("img")].filter(image => image.checkVisibility());
      const hasTable = slide.querySelector("figure:not([hidden]) table") !== null;
      await Promise.all(images.map(image => image.decode()));
      stops.push({
        place: `${step}, stop ${stop}`,
        hasPicture: images.some(image => colouredPixels(image) > 5) || (!images.length && hasTable),
        isShrunk: images.some(image => image.width < 300),
      });
    }
  }
  return stops;
}"""


def walk_through_course(page, folder):
    """Follow the links from the index to the end, check every stop, and count each lesson's stops."""
    faults, counts = [], {}
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((folder / "index.html").as_uri())
    page.locator("li a").first.click()
    while not page.url.endswith("index.html"):
        page.click("#show-all")
        stops = page.evaluate(_VISIT_EVERY_STOP)
        counts[title := page.title()] = len(stops)
        faults += [(title, stop) for stop in stops if stop["isShrunk"] or not stop["hasPicture"]]
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"], title
        page.click("a[rel=next]")
    assert not faults, faults
    return counts
