"""A finding is said once, is true, and has a hint that fits its case."""

import pytest

from tests.authoring.support import findings, rules
from tests.support import builders as b


def serving(**server):
    return b.profile(files={".mcp.json": {"mcpServers": {"x": server}}})


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (serving(command="npx", args=["@a/b@latest"]), "as in `@a/b@1.2.3`"),
        (serving(command="uvx", args=["tool>=1"]), "as in `tool@1.2.3`"),
        (serving(command="uvx", args=["--from", "git+https://example.com/a", "a"]), "`@COMMIT`"),
        (serving(command="x", env={"TOKEN": "ghp_" + "aB3dE6gH9" * 4}), "a GitHub token"),
        (b.profile(files={".env": "A=1"}), "move it out of the package"),
        (b.profile(recommendedModel="gemma4-12b", steering={"direction": "x"}), "cannot steer"),
        (b.profile(recommendedModel="qwen", steering={"direction": "x", "ffn": 999}), "ignored"),
        (b.profile(top={"dependencies": ["nope"]}), "`pt marketplace add SOURCE`"),
        (b.marketplace("a", {"name": "a", "source": "./p/hall/"}) | {"p/hal/x": ""}, "`./p/hal`?"),
    ],
)
def test_one_fault_gives_one_finding_that_fits_it(world, files, said):
    b.write(world.work, files)
    [found] = findings(world)
    assert said in f"{found['message']} {found['hint']}"


def test_a_version_that_is_a_number_is_not_called_absent(world):
    b.write(world.work, b.profile(version=1))
    assert findings(world)[1]["message"] == "plank cannot compare the version `1`"


def test_the_hint_for_an_env_file_in_git_works(world):
    repo = b.Repo(world.work)
    repo.commit(b.profile(files={".env": "A=1"}))
    b.write(world.work, {".gitignore": ".env\n"})
    assert "git rm --cached" in findings(world)[0]["hint"]
    repo.git("rm", "--cached", ".env")
    assert rules(world) == []


def test_what_remote_cannot_check_is_named(world):
    b.write(world.work, b.profile(top={"dependencies": ["pdf@far"]}))
    assert "(not checked: the dependencies of hal)" in world.pt("validate", "--remote").out


def test_an_unknown_rule_is_traced_to_its_file(world):
    b.write(world.work, b.profile(files={"pt.toml": '[validate]\nignore = ["secrt"]'}))
    assert "pt.toml names `secrt`" in world.pt("validate", code=2).err


def test_json_does_not_silently_replace_another_format(world):
    assert "contradict" in world.pt("validate", "--json", "--format", "sarif", code=2).err
