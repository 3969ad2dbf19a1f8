import shutil
import subprocess
import sys
import zipfile

import pytest

from rig import ROOT


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        ("tcpl.model.pretrain, tcpl.model.train", {"prefect", "neo4j", "boto3", "spacy"}),
        ("tcpl.cli, tcpl.stages", {"prefect", "torch", "spacy"}),
    ],
)
def test_what_each_layer_may_import(modules, forbidden):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert not forbidden & set(loaded.split())


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on the PATH")
def test_the_wheel_holds_its_data_and_does_not_claim_flows(tmp_path):
    subprocess.run(["uv", "build", "--wheel", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"tcpl", "tcpl_flows"}
    assert {"tcpl/services/neo4j-jars.txt", "tcpl/example/probability/description.md"} <= set(names)
