import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.crawling import template

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=f"{ROOT}/.tools/bin{os.pathsep}{os.environ['PATH']}")


def run(*command, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment | {"UV_SYSTEM_CERTS": "1"})
    assert done.returncode == status, done.stderr
    return done


def test_the_wheel_works_outside_the_checkout_with_no_extra(tmp_path):
    run(UV, "build", "--wheel", "--out-dir", tmp_path, ROOT)
    run(UV, "venv", "--python", sys.executable, "own")
    run(
        UV,
        "export",
        "--project",
        ROOT,
        "--frozen",
        "--no-emit-project",
        "--no-hashes",
        "-o",
        tmp_path / "pins.txt",
    )
    run(UV, "pip", "install", "--python", "own", "--constraint", "pins.txt", *tmp_path.glob("*.whl"))
    assert "Copper kettle" in run("own/bin/webjig", "demo").stdout

    Path("t.json").write_text(json.dumps(template("http://127.0.0.1:9/", fetch="browser")))
    run("own/bin/webjig", "template", "add", "t.json")
    for arguments, extra in (
        (["crawl"], "browser"),
        (["status", "--db", "postgresql://127.0.0.1/x"], "postgres"),
    ):
        said = run("own/bin/webjig", *arguments, status=1).stderr
        assert said.count("\n") == 1
        assert f"pip install '.[{extra}]'" in said
