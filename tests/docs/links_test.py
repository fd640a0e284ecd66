"""Every relative link, anchor and repository path in the Markdown files leads somewhere."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [".ci", "configs", "docs", "frontend", "isa", "sim", "tests", "tools", "workloads"]
PAGES = [*ROOT.glob("*.md"), *(page for name in FOLDERS for page in (ROOT / name).rglob("*.md"))]


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """GitHub makes an anchor of a heading's words, in lower case and joined by hyphens."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    text = re.sub(r"`[^`\n]*`", "", prose_of(page))
    targets = re.findall(r'(?:\]\(|<img src=")([^)"\s]+)', text)
    return [target for target in targets if "://" not in target]


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def paths_of(page):
    """Finds the backquoted words that start with one of the repository's folders."""
    words = " ".join(re.findall(r"`([^`\n]*)`", prose_of(page))).split()
    return [word for word in words if "/" in word and word.split("/")[0] in FOLDERS]


def exists(path):
    """A part in capitals, as in tests/fuzz/corpus/NAME, stands for any name."""
    return any(ROOT.glob(re.sub(r"(?<=/)[A-Z]+(?=/|$)", "*", path).rstrip("/")))


class Links(unittest.TestCase):
    def test_links_and_anchors_lead_somewhere(self):
        links = [(page, link) for page in PAGES for link in links_of(page)]
        self.assertGreater(len(links), 100)
        broken = [f"{page}: {link}" for page, link in links if not leads_somewhere(page, link)]
        self.assertFalse(broken, "\n".join(["", *broken]))

    def test_quoted_paths_exist(self):
        # The changelog may name what a release has removed.
        pages = [page for page in PAGES if page.name != "CHANGELOG.md"]
        paths = [(page, path) for page in pages for path in paths_of(page)]
        self.assertGreater(len(paths), 50)
        missing = [f"{page}: {path}" for page, path in paths if not exists(path)]
        self.assertFalse(missing, "\n".join(["", *missing]))

    def test_the_readme_lists_every_page(self):
        listed = {link.partition("#")[0] for link in links_of(ROOT / "README.md")}
        pages = {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
        self.assertEqual(pages - listed, set())


unittest.main()
