import os

import pytest

from tests import helpers


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    """Keep tests out of the user's caches. Downloaded models are shared, since they do not change."""
    root = tmp_path_factory.mktemp("caches")
    os.environ["RHAPSODY_CACHE"] = str(root / "rhapsody")
    os.environ["HF_MODULES_CACHE"] = str(root / "modules")


@pytest.fixture(scope="session")
def shared_data():
    folder = helpers.ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is absent")
    return folder


@pytest.fixture(scope="session")
def episodes_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("episodes")
    for number in range(30):
        helpers.write_episode(folder, f"ep{number}", seed=number, channel_id=f"show{number % 15}")
    return folder


@pytest.fixture(scope="session")
def dataset_folder(episodes_folder, tmp_path_factory):
    from rhapsody_studio.cli import main

    out = tmp_path_factory.mktemp("built") / "rhapsody"
    assert main(["dataset", "build", str(episodes_folder), "--out", str(out)]) == 0
    return out


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and return its exit code, stdout and stderr."""
    from rhapsody_studio.cli import main

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
