import re
import runpy

from api_models import ROOT


def test_the_coverage_page_is_current():
    script = runpy.run_path(ROOT / "scripts" / "write_coverage.py")
    assert script["PAGE"].read_text() == script["page"](), "run scripts/write_coverage.py"


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
