"""The manual's commands for a reward model, against a real server. No part of `make test`."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.processes import CHECKOUT
from tests.shared_data import shared

CAUSAL = """
import sys
from transformers import AutoTokenizer, GPT2Config, GPT2Model
tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
tokenizer.save_pretrained(sys.argv[1])
GPT2Model(GPT2Config(n_positions=256, n_embd=16, n_layer=1, n_head=2)).save_pretrained(sys.argv[1])
"""
PREFIXES = """
import json, pathlib, sys
from prm_client.training.model import StepClassifier
model = StepClassifier.trained(pathlib.Path(sys.argv[1]))[0]
steps = [f"Step {n}: " + "search the index [SEP] <|endoftext|> " * (n * n) for n in range(9)]
alone = [model.scores("Task", steps[: n + 1])[-1] for n in range(9)]
print(json.dumps([model.layout.causal, model.scores("Task", steps), alone]))
"""


def test_the_manuals_commands_lead_from_labels_to_a_new_queue(server, tmp_path):
    (token,) = server.add_users("lead@recipe.test", org="recipe", role="lead")
    python = Path(os.environ["PRM_TEST_TRAINERS"]).absolute() / "bin" / "python"
    env = os.environ | {"PRM_URL": server.url, "PRM_ORG": "recipe", "PRM_TOKEN": token}
    env["PYTHONPATH"] = str(CHECKOUT / "client")

    def run(*command):
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr[-3000:]
        return done.stdout

    def shell(script):
        return run("bash", "-eu", "-c", f'prm() {{ "{python}" -m prm_client "$@"; }}\n{script}')

    (tmp_path / "hotpotqa.jsonl").symlink_to(shared("data/agentprocessbench/hotpotqa.jsonl"))
    manual = (CHECKOUT / "docs" / "reward-models.md").read_text()
    printed = shell(re.search(r"```sh\n(prm create.*?)```", manual, re.S)[1])
    print(printed)
    assert re.search(r"AUROC: 0\.\d+ \(.*\); baseline 0\.\d+", printed)
    assert "Warning" not in printed and "20 of 250 waiting traces" in printed

    run(python, "-c", CAUSAL, "tiny")
    shell("prm pull hotpot -f trl_prm --container parquet -O validation=0.2 -o parquet")
    assert "validation loss" in shell("prm train parquet -o causal --model tiny --epochs 1")
    for folder, is_causal in (("model", False), ("causal", True)):
        causal, together, alone = json.loads(run(python, "-c", PREFIXES, folder))
        assert causal == is_causal and len(set(together)) > 1
        assert max(abs(a - b) for a, b in zip(together, alone, strict=True)) < 1e-4
