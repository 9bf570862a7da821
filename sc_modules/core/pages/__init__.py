"""Results as HTML, in which a model's text stays text."""

from sc_modules.core.pages.rendering import report_html, templates, visible

__all__ = ["report_html", "templates", "visible"]
