"""The tabs by name. Each is the `TAB` of a module here, imported when first shown."""

from importlib import import_module

from tcmviz.formats.session import TabName
from tcmviz.gui.tabs.layout import Tab

PURPOSES: dict[TabName, str] = {
    "live": "The TCM at work, trial by trial",
    "calibration": "Whether errors come at the promised rate",
    "tuning": "Which K, or which predictor, gives the fewest uncertain regions",
    "theory": "Where the success curve comes from",
}


def tab_named(name: TabName) -> Tab:
    tab: Tab = import_module(f"tcmviz.gui.tabs.{name}").TAB
    return tab


def panel_keys() -> list[str]:
    pages = (page for name in PURPOSES for page in tab_named(name).pages)
    return sorted({place.panel.key for page in pages for place in page.places})
