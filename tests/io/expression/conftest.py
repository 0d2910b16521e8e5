import pytest

import regulag as rl


@pytest.fixture
def write_file(tmp_path):
    def write_content(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def read(write_file):
    return lambda content, name="data.csv", **options: rl.read(write_file(name, content), **options)
