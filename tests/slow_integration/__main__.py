"""Rewrites sweep.json, keeping the figures that survive a doubling of the resolution."""

import json
from pathlib import Path

from .cases import cases
from .convergence import EVIDENCE, TOLERANCE, errors, rounded
from .figures import solve


def main():
    lines, kept, dropped, worst = [], 0, 0, dict.fromkeys(TOLERANCE, 0.0)
    for number, case in enumerate(cases()):
        coarse, answer = solve(case, 2), solve(case, 4)
        gap = answer.pop("evidence_gap")
        if not gap < TOLERANCE[EVIDENCE]:
            print(f"{number}: left out, its marginals disagree by {gap:.1e}: {case}", flush=True)
            continue
        for holder, key, path, kind, unit, error in errors(answer, coarse):
            if error < TOLERANCE[kind]:
                holder[key] = rounded(holder[key], unit)
                kept, worst[kind] = kept + 1, max(worst[kind], error)
            else:
                print(f"{number}: {path} = {holder[key]} moved by {error:.1e}: {case}", flush=True)
                holder[key], dropped = None, dropped + 1
        lines.append(json.dumps({"id": number, "case": case, "answer": answer}, allow_nan=False))
    Path(__file__).with_name("sweep.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
    print(f"{len(lines)} cases, {kept} figures kept, {dropped} dropped. Largest change among those kept:")
    print(", ".join(f"{kind} {error:.1e}" for kind, error in worst.items()))


if __name__ == "__main__":
    main()
