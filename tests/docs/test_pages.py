import re
import runpy

from api_models import ROOT
from manual import PAGES, code_in


def test_the_coverage_page_is_current():
    script = runpy.run_path(ROOT / "scripts" / "write_coverage.py")
    assert script["PAGE"].read_text() == script["page"](), "run scripts/write_coverage.py"


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_guide_for_contributors_quotes_the_source():
    source = " ".join(" ".join(path.read_text() for path in ROOT.glob("src/**/*.cc")).split())
    for code in code_in(ROOT / "CONTRIBUTING.md", "cpp"):
        for passage in code.split("...\n"):
            assert " ".join(passage.split()) in source, passage
