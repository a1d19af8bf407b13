"""The one error that users are meant to see."""

import json


class InputError(ValueError):
    """Bad input or config. The message names the place and the remedy, and needs no traceback."""


class Question(InputError):  # noqa: N818
    """Input with several readings. Each answer is the settings that choose one."""

    def __init__(self, problem: str, answers: list[dict[str, str]]) -> None:
        keys = (f"`{key}: {_in_yaml(value)}`" for each in answers for key, value in each.items())
        super().__init__(f"{problem} Set {' or '.join(keys)}.")
        self.problem, self.answers = problem, answers


def _in_yaml(text: str) -> str:
    return text if text.replace("-", "").isalpha() else json.dumps(text, ensure_ascii=False)
