"""What the tests of web pages share. The fixture `browser` is in conftest.py."""


def on_a_phone(browser, **options):
    return browser.new_page(viewport={"width": 360, "height": 640}, offline=True, **options)
