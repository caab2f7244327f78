import pytest

from tests.chat.support import Chat


@pytest.fixture
def chat(world):
    return Chat(world)
