"""What leads to smog in Beijing (Song Xi Chen et al. 2017), and what explains its longest episode?

python examples/beijing.py path/to/beijing

examples/beijing.md does the same with commands, and discusses the answers.
"""

import sys
from pathlib import Path

import pctl

RULES = Path(__file__).parents[1] / "rules" / "beijing.pctl"


def main(folder: str) -> None:
    analysis = pctl.run(RULES, folder)
    causes = analysis.causes()[["cause", "verdict", "baseline", "probability"]]
    print(causes.round(2).to_string(index=False), end="\n\n")

    # This method needs no extra. Without a name, Granger, PCMCI and CCM are asked.
    opinions = analysis.crosscheck("transfer-entropy")
    print(opinions[["cause", "method", "outcome"]].to_string(index=False))

    longest = analysis.episodes("smog").nlargest(1, "steps").iloc[0]
    print(f"\n{longest['steps']} hours of smog at {longest['entity']} from {longest['start']}")
    onset = {"effect": "smog", "at": longest["start"], "entity": longest["entity"]}
    why = analysis.explain(**onset)
    print(why[["cause", "cause_time", "share"]].round({"share": 2}).to_string(index=False))

    print(f"\nWrote {analysis.report('beijing.html')}")
    print(f"Wrote {analysis.report('episode.html', **onset)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
