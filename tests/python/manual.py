"""The pages of the manual, and the code in them."""

import re

from api_models import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_in(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def examples(language):
    """Each block of code for users in one language, by page and number."""
    return {
        f"{page.stem}-{number}": code
        for page in PAGES
        if page.name != "CONTRIBUTING.md"
        for number, code in enumerate(code_in(page, language))
    }
