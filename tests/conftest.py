import logging
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests import fakes, helpers


def pytest_configure(config):
    """Keep tests out of the user's caches and keys. Libraries read these as the tests import them.

    Downloaded models are shared, since they do not change. So are the speech models that any worker has converted.
    """
    caches = tempfile.TemporaryDirectory(prefix="rhapsody-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(caches.cleanup)
    for name in [name for name in os.environ if name.startswith(("RHAPSODY_LLM", "RHAPSODY_YOUTUBE", "OPENAI_"))]:
        del os.environ[name]
    os.environ["RHAPSODY_WRITER"] = "quote"  # the local writer has tests of its own
    for name in ("RHAPSODY", "HF_MODULES", "HF_DATASETS", "HF_EVALUATE", "HF_METRICS"):
        os.environ[f"{name}_CACHE"] = str(Path(caches.name, name.lower()))
    if hasattr(config, "workerinput"):
        os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads would spin on the other workers' cores
    else:
        os.environ[helpers.CONVERTED_MODELS] = tempfile.mkdtemp(dir=caches.name)
    helpers.new_cache(Path(os.environ["RHAPSODY_CACHE"]))


@pytest.fixture(autouse=True)
def default_logging():
    """The command line sets up our loggers for the whole process. No test sees what an earlier one set."""
    for package in ("rhapsody_dataset", "rhapsody_model", "rhapsody_studio"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [], True
        logger.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def shared_data():
    """The benchmark data of docs/benchmarks.md, which may not be redistributed."""
    if not os.environ.get("RHAPSODY_DATA"):
        pytest.skip("RHAPSODY_DATA does not name the benchmark data")
    return Path(os.environ["RHAPSODY_DATA"])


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
def endpoint(monkeypatch, tmp_path):
    """A scripted language model on loopback, set as the one to use, with an empty cache of replies."""
    with fakes.ScriptedEndpoint() as server:
        monkeypatch.setenv("RHAPSODY_LLM_BASE_URL", f"{server.url}/{tmp_path.name}/v1")
        monkeypatch.setenv("RHAPSODY_LLM_MODEL", "scripted")
        yield server


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    return fakes.save_llama(tmp_path_factory.mktemp("tiny-llama"))


@pytest.fixture(scope="session")
def tiny_speech_models(tmp_path_factory):
    return {kind: fakes.save_speech_model(tmp_path_factory.mktemp(kind), kind) for kind in ("hubert", "dva")}


@pytest.fixture(scope="session")
def audio_episodes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for name in ("ep0", "ep1", "ep2", "ep4"):  # two for training, one for testing, one for validation
        helpers.write_episode(folder, name, seed=int(name[2:]), seconds_each=0.5)
        # A rising tone differs in every segment, and has no speech that would contradict the made-up transcript.
        sweep = f"aevalsrc=0.5*sin(2*PI*t*({200 + 50 * int(name[2:])}+20*t)):d=50:s=16000"
        helpers.ffmpeg("-f", "lavfi", "-i", sweep, folder / f"{name}.wav")
    return folder


@pytest.fixture(scope="session")
def audio_dataset(audio_episodes, tiny_speech_models, tmp_path_factory):
    from rhapsody_studio.cli import main

    out = tmp_path_factory.mktemp("built") / "rhapsody"
    features = [f"{kind}={folder}" for kind, folder in tiny_speech_models.items()]
    assert main(["dataset", "build", str(audio_episodes), "--out", str(out), "--audio-features", *features]) == 0
    return out


@pytest.fixture(scope="session")
def authors_dataset(tmp_path_factory):
    return fakes.save_authors_dataset(tmp_path_factory.mktemp("authors"))


@pytest.fixture
def server():
    with fakes.FileServer() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """See `browsing.launch`. It lasts for one module, since Playwright occupies the thread's event loop meanwhile."""
    from playwright.sync_api import sync_playwright

    from tests import browsing

    with sync_playwright() as playwright:
        yield browsing.launch(playwright)


@pytest.fixture
def visit(browser):
    """A `browsing.Visitor`. The test fails if a script throws, or a page breaks its own content policy."""
    from tests import browsing

    visitor = browsing.Visitor(browser)
    yield visitor
    visitor.close()
    assert visitor.faults == []


@pytest.fixture(scope="session")
def example_results(tmp_path_factory):
    """The example's results folder, beside a copy of it with an awkward name. Tests must leave it as it is."""
    from rhapsody_studio.cli import main

    folder = tmp_path_factory.mktemp("show")
    shutil.copyfile(helpers.EXAMPLE, folder / "ep #1 é.opus")
    assert main(["highlights", str(folder / "ep #1 é.opus"), "--out", str(folder / "results")]) == 0
    return folder / "results"


@pytest.fixture
def cli(capsys, tmp_path_factory, monkeypatch):
    """Run the command line in this process, and return its exit code, stdout and stderr."""
    from rhapsody_studio.cli import main

    if Path.cwd() == helpers.ROOT:
        monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def stored(tmp_path):
    """What release 0.1.0 stored of our example, unpacked (see stored/make_0.1.0.sh), with the recording in place."""
    folder = tmp_path / "show"
    with tarfile.open(helpers.ROOT / "tests" / "stored" / "0.1.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    shutil.copyfile(helpers.EXAMPLE, folder / "episodes" / "pilot.opus")
    return folder
