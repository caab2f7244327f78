"""Checking a machine and its profiles."""

from typing import Unpack

from pt import diagnosis, installed
from pt.api import begin
from pt.diagnosis import Trouble
from pt.errors import PtError
from pt.plan.applying import current_lock
from pt.session import Options


def doctor(name: str = "", **options: Unpack[Options]) -> list[Trouble]:
    """What is wrong with this machine and with one profile, or all."""
    with begin(options) as session:
        troubles = [*diagnosis.of_git(session), *diagnosis.of_plank()]
        try:
            lock = current_lock(session)
        except PtError as error:
            return [*troubles, Trouble("error", "pt", error.message, error.hint)]
        troubles += diagnosis.of_home()
        for each in [installed.find(name, lock)] if name else installed.names(lock):
            troubles += diagnosis.of_profile(installed.inspect(each, lock))
    return troubles
