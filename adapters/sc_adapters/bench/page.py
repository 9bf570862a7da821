"""The page: one file, whose policy lets only its own style and script run."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from sc_adapters.bench import charts
from sc_adapters.bench.browser import Browser
from sc_adapters.bench.results import Results
from sc_adapters.bench.table import COLUMNS, settings_of
from sc_modules.core import pages

_GENERATOR = "selfconsistent bench"


def page(results: Results, browser: Browser) -> str:
    style = _asset(pages.__name__, "report.css") + _asset(__package__, "page.css")
    script = _asset(__package__, "browser.js")
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}; "
    template = pages.templates(__package__).get_template("page.html")
    return template.render(
        generator=_GENERATOR,
        policy=f"{policy}script-src {_hash(script)}; img-src data:",
        style=style,
        script=script,
        results=results,
        settings=settings_of(results),
        columns=COLUMNS,
        charts=charts,
        browser=browser,
    )


def is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return f'<meta name="generator" content="{_GENERATOR}">'.encode() in file.read(300)


def _asset(package: str, name: str) -> Markup:
    return Markup((files(package) / "templates" / name).read_text("utf-8"))


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
