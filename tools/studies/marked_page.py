"""Rewrites the generated parts of a page of the docs, and leaves its prose alone."""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^<!-- ([a-z-]+) -->\n(?:(?!<!--).*\n)*<!-- end -->$", re.MULTILINE)


def rewrite_blocks(page: Path, blocks: dict[str, str]) -> None:
    """Puts each block between the page's lines `<!-- NAME -->` and `<!-- end -->`.

    The page must mark exactly these blocks, so that none is dropped or left stale.
    """
    text = page.read_text(encoding="utf-8")
    marked = sorted(BLOCK.findall(text))
    if marked != sorted(blocks):
        sys.exit(f"{page} marks the blocks {marked}, but should mark {sorted(blocks)}")
    text = BLOCK.sub(lambda found: f"<!-- {found[1]} -->\n{blocks[found[1]]}<!-- end -->", text)
    page.write_text(text, encoding="utf-8")
