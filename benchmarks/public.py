"""The 500 public traces of AgentProcessBench with three judges, as arrays."""

from dataclasses import dataclass

import numpy as np

from benchmarks.triage import DATA, read, task_of
from judges.panel.signals import signals_of
from judges.panel.votes import UNKNOWN, Votes
from traceformats.reading import read_record

JUDGES = ("gemini-3-flash-preview-thinking", "gpt-5.2-thinking", "kimi-k2.5-thinking")
CODES = {1: 0, 0: 1, -1: 2}  # correct, neutral, incorrect
NEGATIVE = CODES[-1]


@dataclass
class Public:
    votes: Votes  # the published labels are its truth
    agents: np.ndarray  # by trace


def load(judges: tuple[str, ...] = JUDGES) -> Public:
    records = read(DATA / "hotpotqa.jsonl", DATA / "bfcl-skeletons.jsonl")
    answers = [
        {line["record_id"]: line["step_labels"] for line in read(*DATA.glob(f"judges/*/{n}.jsonl"))}
        for n in judges
    ]
    said, truth, signals, tasks = [], [], [], []
    for record in records:
        trace, labels = read_record(record).trace, record["step_labels"]
        for key in sorted(labels, key=int):
            truth.append(CODES[labels[key]])
            said.append([CODES.get(one[trace.id].get(key), UNKNOWN) for one in answers])
        signals.append(signals_of(trace))
        tasks.append(task_of(trace.id))
    lengths, task = np.array([len(rows) for rows in signals]), np.unique(tasks, return_inverse=True)
    votes = Votes(np.array(said), np.array(truth), lengths, task[1], 3, np.vstack(signals))
    return Public(votes, np.array([record["sample_index"] for record in records]))
