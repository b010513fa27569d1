# SPDX-License-Identifier: GPL-3.0-or-later
"""The links of the manual lead somewhere, and reach each page, picture and example."""

import re

from gnuradio import gr_unittest

from tests.support import CHECKOUT
from tests.support.manual import DOCS, PAGES


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", PAGES[page])


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    """The file and the anchor of each that stays in the checkout."""
    for name, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)
    ):
        yield (page.parent / name).resolve() if name else page, anchor


class Links(gr_unittest.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        broken = [
            f"{page.name}: {target.name}#{anchor}"
            for page in PAGES
            for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))
        ]
        self.assertEqual(broken, [])

    def test_each_page_and_picture_has_one(self):
        reached = {to for page in PAGES for to, _ in links(page) if to != page}
        self.assertEqual({*DOCS.glob("*.md"), *DOCS.glob("images/*")} - reached, set())

    def test_each_example_is_listed(self):
        examples = CHECKOUT / "examples"
        listed = {target for target, _ in links(DOCS / "examples.md")}
        self.assertEqual(
            {*examples.glob("*.grc"), *examples.glob("*.py")} - listed, set()
        )


if __name__ == "__main__":
    gr_unittest.main()
