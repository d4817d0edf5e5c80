"""Uses the installed wheel as a program would. The jurors are scripted, and say YES to everything.

`tools/try-wheel` runs this, with their configuration in $JURY_CONFIG.
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import openverdict

CLAIM = "The Quillmere Bridge opened to traffic in 1931."
SOURCES = {"minutes": f"{CLAIM} It has five arches."}


class Installed(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.court = {"home": self.folder / "home", "config": os.environ["JURY_CONFIG"]}

    def test_a_verdict_has_its_quote_and_only_its_own_key_verifies_it(self):
        verdict = openverdict.check(CLAIM, sources=SOURCES, **self.court)
        self.assertEqual((verdict.result, verdict.why.code), ("YES", "SUPPORTED"))
        self.assertEqual(verdict.quotes[0].url, "corpus://sources/minutes.md")
        self.assertTrue(openverdict.audit(verdict.case_file, **self.court))
        stranger = openverdict.audit(verdict.case_file, home=self.folder / "other")
        self.assertEqual((bool(stranger), stranger.status), (False, "INCOMPLETE"))
        self.assertTrue(stranger.problems)

    def test_a_review_is_kept_for_the_same_sources(self):
        text, report = f"{CLAIM} It has five arches. I love it.", self.folder / "report.csv"
        first = openverdict.review(text=text, sources=SOURCES, report=report, **self.court)
        self.assertEqual(first.claims[1].statement, "The Quillmere Bridge has five arches.")
        self.assertEqual((first.passed_over, first.refuted, first.reports), (("I love it.",), (), (report,)))
        self.assertTrue(openverdict.audit(first.bundle, trust=first.ledger_key))
        again = openverdict.review(claims=[CLAIM], sources=SOURCES, **self.court)
        self.assertEqual(again.claims[0].claim_id, first.claims[0].claim_id)

    def test_bad_input_is_named_and_no_text_becomes_an_option(self):
        with self.assertRaisesRegex(openverdict.BadInput, "no checkable claim"):
            openverdict.review(text="Is it not lovely?", sources=SOURCES, **self.court)
        with self.assertRaisesRegex(openverdict.BadInput, "plain file name"):
            openverdict.check(CLAIM, sources={"../x.md": CLAIM}, **self.court)
        verdict = openverdict.check(f"--estimate {CLAIM}", sources=SOURCES, **self.court)
        self.assertEqual(verdict.statement, f"--estimate {CLAIM}")

    def test_a_question_takes_its_own_rules(self):
        with self.assertRaisesRegex(openverdict.BadInput, "overlap"):
            openverdict.check("How many arches?", options=["1-5", "3-9"], sources=SOURCES, **self.court)
        page = self.folder / "page.txt"
        page.write_text(CLAIM)
        verdict = openverdict.check(CLAIM, source=page, criteria="By the minutes.", **self.court)
        self.assertEqual((verdict.result, verdict.answer), ("YES", None))
        self.assertEqual(verdict.raw["source"], "corpus:page.txt")

    def test_a_server_checks_against_what_is_sent(self):
        own = [f"--{name}={value}" for name, value in self.court.items()]
        serve = [openverdict.binary(), *own, "serve", "--listen=127.0.0.1:0", "--log=off"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[-1]
                key = subprocess.check_output([openverdict.binary(), *own, "key"], text=True).strip()
                client = {"server": url, "trust": key, "home": self.folder / "client"}
                verdict = openverdict.check(CLAIM, sources=SOURCES, **client)
                self.assertEqual(verdict.result, "YES")
                self.assertTrue(openverdict.audit(verdict.case_file, **client))
            finally:
                server.terminate()


if __name__ == "__main__":
    unittest.main()
