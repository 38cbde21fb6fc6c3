from pathlib import Path

import pytest
from program import Program
from reference import System, write_chain


@pytest.fixture
def fastsbd(tmp_path: Path) -> Program:
    return Program(tmp_path)


@pytest.fixture(scope="session")
def h6(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("molecules") / "h6.fcidump"
    write_chain(path, 6)
    return path


@pytest.fixture(scope="session")
def full_ci(h6: Path) -> System:
    return System.sample(h6, (3, 3), (20, 20))


@pytest.fixture(scope="session")
def cation(h6: Path) -> System:
    """Unequal lists and electron counts, which disagree with the FCIDUMP's header."""
    return System.sample(h6, (3, 2), (17, 13))


@pytest.fixture(params=["product", "list"])
def system(request: pytest.FixtureRequest, cation: System) -> System:
    return cation if request.param == "product" else cation.thinned()
