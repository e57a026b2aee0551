"""Checks the history of a register to which no value is written twice.

That makes the check exact without a search (Gibbons and Korach's zones). A write and the reads of its value form a
cluster. If one of them ended before another began, the register held the value all the time between; otherwise
it held it at some instant that they share. A history is linearizable when these demands do not collide.
"""

import collections
import itertools
import math

Operation = collections.namedtuple("Operation", "kind value start end")


def violation(history):
    """Why the history is not linearizable, or None. The register starts as None. A write of unknown outcome ends at
    infinity, and one that was refused is left out.
    """
    clusters = {None: [Operation("write", None, -math.inf, -math.inf)]}
    clusters |= {each.value: [each] for each in history if each.kind == "write"}
    for read in (each for each in history if each.kind == "read"):
        if read.value not in clusters or read.end < clusters[read.value][0].start:
            return f"{read.value} was read but had not been written"
        clusters[read.value].append(read)
    spans, instants = [], []
    for value, cluster in clusters.items():
        first_end, last_start = min(each.end for each in cluster), max(each.start for each in cluster)
        if first_end < last_start:
            spans.append((first_end, last_start, str(value)))
        else:
            instants.append((last_start, first_end, str(value)))
    for (_, end, value), (start, _, other) in itertools.pairwise(sorted(spans)):
        if start < end:
            return f"{value} and {other} were both current at once"
    for (start, end, value), (earliest, latest, other) in itertools.product(spans, instants):
        if start < earliest and latest < end:
            return f"{value} was read after {other} had replaced it"
    return None
