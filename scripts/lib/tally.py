"""Adds up a folder of JUnit reports, and exits with the verdict."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree


def main(folder):
    passed, failed, skipped = 0, [], []
    for report in sorted(folder.glob("*.xml")):
        for case in ElementTree.parse(report).iter("testcase"):
            name = f"{report.stem}: {case.get('classname')}.{case.get('name')}"
            if case.find("failure") is not None or case.find("error") is not None:
                failed.append(name)
            elif case.find("skipped") is not None or case.get("status") == "notrun":
                skipped.append(name)
            else:
                passed += 1
    # A program that crashes writes no report.
    broken = folder / "failed-parts"
    if broken.exists() and not failed:
        failed = broken.read_text().splitlines()

    print()
    if broken.exists():
        print("Parts that failed:", *broken.read_text().split())
    for label, names in (("FAILED", failed), ("SKIPPED", skipped)):
        for name in names:
            print(label, name)
    forbidden_skips = skipped and os.environ.get("CI") == "true"
    if forbidden_skips:
        print("With CI=true, no test may be skipped.")
    print(f"{passed} passed, {len(failed)} failed, {len(skipped)} skipped")
    return 1 if failed or forbidden_skips or not passed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
